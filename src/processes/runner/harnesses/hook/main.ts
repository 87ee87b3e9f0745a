import { messageOf } from "../../../../ground/protocol/errors.ts";
import { UNREPORTED } from "../../gate/ask-gate.ts";
import { askBy } from "./ask.ts";
import { HOOK_DEADLINE_MS } from "./settings.ts";

/** What a harness gives its hook before a tool call. */
export interface HookInput {
  tool_name: string;
  tool_input: Record<string, unknown>;
  tool_use_id?: string;
  cwd?: string;
  /** Set for a subagent's call. */
  agent_id?: string;
  transcript_path?: string | null;
}

/** Undefined leaves the call to the harness's own permissions. */
export type Answer = { decision: "allow" | "ask" | "deny"; reason: string } | undefined;

/** The exit code that both harnesses take as a denial, with standard error as its reason. */
const DENIED = 2;

async function askAsAgent(
  harness: string,
  { tool_name, tool_input, tool_use_id = "", cwd, agent_id }: HookInput,
): Promise<Answer> {
  const { allow, reason } = await askBy(HOOK_DEADLINE_MS, {
    callId: harness === "codex" && agent_id ? UNREPORTED + tool_use_id : tool_use_id,
    tool: tool_name,
    input: tool_input,
    cwd,
  });
  // Claude Code is started so that it denies what the hook does not allow. Codex takes `allow` for an error.
  return allow && harness === "codex" ? undefined : { decision: allow ? "allow" : "deny", reason };
}

/**
 * `colibri hook HARNESS` puts one tool call to the gate, from an attempt's sandbox. With `--advise SOCKET` it is on
 * someone's own agent. It runs for every call, so it loads as little as it can.
 */
export async function main([harness = "", ...rest]: string[]): Promise<number> {
  const [flag, socket = ""] = rest;
  if (harness === "trusted") return (await import("./trusted.ts")).runTrusted(rest);
  if (harness === "zot") return (await import("./zot-extension.ts")).serveZot(flag);
  try {
    const input: HookInput = await Bun.stdin.json();
    const answer = await (flag === "--advise"
      ? (await import("./advise.ts")).advise(harness, input, socket)
      : askAsAgent(harness, input));
    if (!answer) return 0;
    const { decision: permissionDecision, reason: permissionDecisionReason } = answer;
    const hookSpecificOutput = { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason };
    await Bun.write(Bun.stdout, JSON.stringify({ hookSpecificOutput }));
    return 0;
  } catch (error) {
    await Bun.stderr.write(`Colibri's hook could not read the call, so it was not made: ${messageOf(error)}\n`);
    return DENIED;
  }
}
