import { existsSync, readFileSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { writeAside } from "../../../host/user-files.ts";
import { ColibriError, messageOf } from "../../../protocol/errors.ts";
import { isJsonObject } from "../../../protocol/json-object.ts";
import { type HookEntry, hookEntry } from "../../../runner/harnesses/hook/settings.ts";

export type Hooked = "claude" | "codex" | "pi";

const PLACES: Record<Hooked, [variable: string, usual: string, file: string]> = {
  claude: ["CLAUDE_CONFIG_DIR", ".claude", "settings.json"],
  codex: ["CODEX_HOME", ".codex", "hooks.json"],
  pi: ["PI_CODING_AGENT_DIR", ".pi/agent", "extensions/colibri-gate.js"],
};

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

/** Settings with Colibri's hook taken out, and put in anew if `argv` is given. Indentation and line ends are kept. */
function withHook(text: string, argv: string[] | undefined): string {
  const settings: { hooks?: { PreToolUse?: HookEntry[] } } = JSON.parse(text.trim() || "{}");
  const present = settings?.hooks?.PreToolUse ?? [];
  const wellFormed = Array.isArray(present) && present.every((entry) => Array.isArray(entry?.hooks));
  if (![settings, settings?.hooks ?? {}].every(isJsonObject) || !wellFormed) {
    throw new Error(
      "Expected an object, in which hooks.PreToolUse is a list of entries that each have a list `hooks`.",
    );
  }
  const isOurs = ({ command }: HookEntry["hooks"][number]): boolean => OURS.test(command);
  if (!argv && !present.some(({ hooks }) => hooks.some(isOurs))) return text;
  const others = present.flatMap((entry) => {
    const hooks = entry.hooks.filter((hook) => !isOurs(hook));
    return hooks.length === 0 && entry.hooks.length > 0 ? [] : { ...entry, hooks };
  });
  const entries = [...others, ...(argv ? [hookEntry(argv)] : [])];
  const hooks = { ...settings.hooks, PreToolUse: entries.length > 0 ? entries : undefined };
  settings.hooks = Object.values(hooks).some(Boolean) ? hooks : undefined;
  const json = `${JSON.stringify(settings, null, /^[ \t]+(?=")/m.exec(text)?.[0] ?? 2)}\n`;
  return text.includes("\r\n") ? json.replaceAll("\n", "\r\n") : json;
}

/** Makes the user's own harness run `argv` before each tool call, or no longer. Gives the file that says so. */
export function setHook(harness: Hooked, argv: string[] | undefined): string {
  const [variable, usual, name] = PLACES[harness];
  const file = join(process.env[variable] || join(homedir(), usual), name);
  const exists = existsSync(file);
  try {
    if (harness !== "pi") {
      const before = exists ? new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file)) : "";
      const after = withHook(before, argv);
      if (after !== before) writeAside(file, after).commit();
    } else if (argv) {
      writeAside(file, piExtension(argv)).commit();
    } else {
      rmSync(file, { force: true });
    }
  } catch (error) {
    throw new ColibriError("INVALID_CONFIG", `${file} was left as it is: ${messageOf(error)}`);
  }
  return file;
}
