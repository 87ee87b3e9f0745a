import { rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { getNodeValue } from "jsonc-parser";
import { type HookEntry, hookEntry } from "../../../../processes/runner/harnesses/hook/settings.ts";
import { applyChanges, editJson } from "../../../studio/setup/file-changes.ts";
import type { JsoncText } from "../../../studio/setup/jsonc.ts";

export type Hooked = "claude" | "codex" | "pi";

const PLACES: Record<Hooked, [variable: string, usual: string, file: string]> = {
  claude: ["CLAUDE_CONFIG_DIR", ".claude", "settings.json"],
  codex: ["CODEX_HOME", ".codex", "hooks.json"],
  pi: ["PI_CODING_AGENT_DIR", ".pi/agent", "extensions/colibri-gate.js"],
};

const ENTRIES = ["hooks", "PreToolUse"];
const OURS = / hook (claude|codex) --advise /;

/** pi has no hooks of this kind, so an extension runs the same program. pi blocks a call whose handler throws. */
const piExtension = ([program, ...args]: string[]): string => `// Written by \`colibri hook install pi\`.
import { execFileSync } from "node:child_process";

export default function (pi) {
  pi.on("tool_call", async ({ toolName, input }, { cwd, hasUI, ui }) => {
    const call = JSON.stringify({ tool_name: toolName, tool_input: input });
    const answer = execFileSync(${JSON.stringify(program)}, ${JSON.stringify(args)}, { cwd, input: call, encoding: "utf8" });
    if (answer === "") return undefined;
    const { permissionDecision, permissionDecisionReason: reason } = JSON.parse(answer).hookSpecificOutput;
    const agreed = permissionDecision === "ask" && hasUI && (await ui.confirm("Allow this call?", reason));
    return agreed ? undefined : { block: true, reason };
  });
}
`;

const isOurs = ({ command }: HookEntry["hooks"][number]): boolean => OURS.test(command);

function entriesIn(file: JsoncText): HookEntry[] {
  const node = file.at(ENTRIES);
  const entries = node ? getNodeValue(node) : [];
  if (Array.isArray(entries) && entries.every((entry) => Array.isArray(entry?.hooks))) return entries;
  throw new Error("expected hooks.PreToolUse to be a list of entries that each have a list `hooks`");
}

/** Takes Colibri's hook out, and puts in `wanted` if it is given. Codex trusts a hook by its place, so ours goes last. */
function placeHook(file: JsoncText, wanted: HookEntry | undefined): void {
  const entries = entriesIn(file);
  const present = entries.filter(({ hooks }) => hooks.some(isOurs));
  if (Bun.deepEquals(present, [wanted])) return;
  for (const [entry, { hooks }] of [...entries.entries()].reverse()) {
    const ours = hooks.flatMap((hook, place) => (isOurs(hook) ? place : [])).reverse();
    if (ours.length > 0 && ours.length === hooks.length) file.prune([...ENTRIES, entry]);
    else for (const place of ours) file.prune([...ENTRIES, entry, "hooks", place]);
  }
  if (!wanted) return;
  const list = file.at(ENTRIES);
  if (list) file.append(list, wanted);
  else file.merge([], { hooks: { PreToolUse: [wanted] } });
}

/** Makes the user's own harness run `argv` before each tool call, or no longer. Gives the file that says so. */
export function setHook(harness: Hooked, argv: string[] | undefined): string {
  const [variable, usual, name] = PLACES[harness];
  const path = join(process.env[variable] || join(homedir(), usual), name);
  if (harness !== "pi") applyChanges([editJson(path, "{}", (file) => placeHook(file, argv && hookEntry(argv)))]);
  else if (argv) applyChanges([{ path, text: piExtension(argv) }]);
  else rmSync(path, { force: true });
  return path;
}
