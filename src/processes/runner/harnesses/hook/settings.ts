import { shellLine } from "../../../../ground/host/shell-quoting.ts";

/** How long Claude Code and Codex are told to wait for the hook. An open approval parks its task well before. */
const TIMEOUT_SECONDS = 3600;

/** The hook denies by itself after this long, since a harness that gives up on it may run the tool. */
export const HOOK_DEADLINE_MS: number = (TIMEOUT_SECONDS - 10) * 1000;

export interface HookEntry {
  matcher: string;
  hooks: { type: "command"; command: string; timeout: number; onFailure: "block" }[];
}

/** An entry of `hooks.PreToolUse`, which Claude Code and Codex word alike. */
export function hookEntry(argv: string[]): HookEntry {
  const command = shellLine(argv);
  return { matcher: "*", hooks: [{ type: "command", command, timeout: TIMEOUT_SECONDS, onFailure: "block" }] };
}

/** A repository's hooks, with the gate's among them. */
export function withGate(hooks: Record<string, object[]>, argv: string[]): Record<string, object[]> {
  return { ...hooks, PreToolUse: [hookEntry(argv), ...(hooks.PreToolUse ?? [])] };
}
