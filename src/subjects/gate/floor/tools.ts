import { posix } from "node:path";
import { fileURLToPath } from "node:url";
import { z } from "zod";
import type { Effect } from "../../../ground/protocol/effect.ts";
import { messageOf } from "../../../ground/protocol/errors.ts";
import { Effects, type PathAccess } from "./effects.ts";
import { normalHost } from "./hosts.ts";
import { Places, type Scene } from "./places.ts";
import { pathsInPatch } from "./programs/patch.ts";
import { findProgram } from "./programs/table.ts";
import { Shell } from "./shell/shell.ts";
import { UNKNOWN } from "./text.ts";

export interface ToolCall {
  tool: string;
  input: unknown;
}

interface Use extends ToolCall {
  effects: Effects;
  disposable: boolean;
}

type Tool = (use: Use) => void;

const Text = z.string().nullish();
const Command = z.union([z.string(), z.array(z.string()).min(1)]).optional();
const ShellInput = z.object({
  command: Command,
  cmd: Command,
  argv: Command,
  chars: Command,
  cwd: Text,
  workdir: Text,
  env: z.record(z.string(), z.string()).nullish(),
});
const FileInput = z.object({ path: Text, file_path: Text, notebook_path: Text, dir_path: Text, glob: Text });
const PatchInput = z.object({ command: Command, input: Text, patch: Text });
const Host = z.object({ host: z.string().min(1), port: z.int().min(0).max(65535).optional() });
const Fetch = z.object({ url: z.string() });
const ExternalCall = z.object({ server: z.string(), tool: z.string() });
const NodeCall = z.object({ node: z.string(), command: z.string(), params: z.unknown().optional() });

function given<Value>(...values: (Value | null | undefined)[]): Value[] {
  const present = values.filter((value) => value !== undefined && value !== null);
  if (present.length === 0) throw new Error("its input names nothing to act on");
  return present;
}

function shell({ input, effects, disposable }: Use): void {
  const { command, cmd, argv, chars, cwd, workdir, env } = ShellInput.parse(input);
  const from = cwd ?? workdir ?? ".";
  const directory = from.startsWith("~") ? `${effects.places.home}${from.slice(1)}` : from;
  for (const text of given(command, cmd, argv, chars)) {
    new Shell(effects, disposable, findProgram).analyse(text, posix.resolve(effects.places.cwd, directory), env ?? {});
  }
}

/** Harnesses differ on `~`, `@` and `file:`, and on whether `..` is taken before links are. Every reading is judged. */
function touch({ tool, effects }: Use, access: PathAccess, text: string): void {
  const { cwd, home } = effects.places;
  const named = text.startsWith("file://") ? fileURLToPath(text) : text;
  for (const spelling of new Set([named, named.trim().replace(/^@(?=[/~.])/, "")])) {
    const path = spelling.replace(/^~(?=\/|$)/, () => home) || ".";
    for (const reading of new Set([path, posix.resolve(cwd, path)])) {
      const reached = effects.path(access, reading, cwd, tool);
      if (access !== "read" && access !== "search") continue;
      for (const file of reached) if (effects.holdsSecrets(file)) effects.expose(file, tool);
    }
  }
}

const file =
  (access: PathAccess, otherwise?: string): Tool =>
  (use) => {
    const { path, file_path, notebook_path, dir_path, glob } = FileInput.parse(use.input);
    const named = path ?? file_path ?? notebook_path ?? dir_path ?? otherwise;
    for (const text of new Set(given(named, file_path, notebook_path))) {
      touch(use, access, text);
      if (glob) touch(use, access, `${text || "."}/${glob}`);
    }
  };

function patch(use: Use): void {
  const { command, input, patch } = typeof use.input === "string" ? { patch: use.input } : PatchInput.parse(use.input);
  const paths = pathsInPatch(given(command, input, patch).flat().join("\n"));
  for (const [access, path] of given(...paths)) touch(use, access, path);
}

const ordinary: Tool = ({ tool, effects }) => effects.add("run", tool, tool);

/** By name in lower case, without underscores. */
const TOOLS: Record<string, Tool> = {
  "bash shell localshell shellcommand execcommand writestdin monitor exec": shell,
  "read notebookread readfile viewimage": file("read"),
  "write edit multiedit notebookedit": file("write"),
  "grep grepfiles": file("search", "."),
  "ls find glob listdir lsp": file("list", "."),
  applypatch: patch,
  webfetch: ({ tool, input, effects }) => effects.reach(Fetch.parse(input).url, tool),
  // These keep to the harness's own notes and helpers, whose calls come to the gate in turn.
  [`task agent skill todowrite todoread taskcreate taskget tasklist taskupdate taskoutput taskstop bashoutput killshell
    killbash enterplanmode exitplanmode askuserquestion toolsearch structuredoutput slashcommand updateplan spawnagent
    sendinput waitagent closeagent requestuserinput codemode workflow listagents sendmessage reportfindings
    listagentmodels resumeagent followuptask interruptagent requestuserinputasync clocksleep`]: ordinary,

  // The proxy connects from the host, so its loopback is not the sandbox's own.
  network({ tool, input, effects }) {
    const { host, port } = Host.parse(input);
    effects.add("network", normalHost(host), tool, { place: "outside", port });
  },
  externalmcp({ tool, input, effects }) {
    const call = ExternalCall.parse(input);
    effects.add("tool", `mcp__${call.server}__${call.tool}`, tool);
  },
  node(use) {
    const { node, command, params } = NodeCall.parse(use.input);
    use.effects.add("node", `${command} on ${node}`, use.tool);
    if (command === "system.run") shell({ ...use, input: params });
  },
};

const BY_NAME = new Map(Object.entries(TOOLS).flatMap(([names, use]) => names.split(/\s+/).map((name) => [name, use])));

const OWN_TOOL = /^(mcp__colibri__)?colibri(_[a-z0-9]+)+$/;

/** The harnesses differ on which characters of a server's name they keep. */
const serverOf = (tool: string): string | undefined => /^mcp__(.+?)__/.exec(tool)?.[1]?.replace(/\W/g, "_");

function other({ tool, effects }: Use): void {
  const { servers = [] } = effects.places.scene;
  if (servers.some((name) => name.replace(/\W/g, "_") === serverOf(tool))) effects.add("run", tool, tool);
  else if (!OWN_TOOL.test(tool)) effects.add("tool", tool, tool);
  else if (/approve|deny|decide|grant/.test(tool)) effects.add("control", tool, tool, { place: "colibri" });
  else effects.add("run", tool, tool);
}

/** What a call would do. Whatever stops the analysis, it ends as an `unknown` effect beside those found so far. */
export function effectsOf(call: ToolCall, scene: Scene & { disposable: boolean }, own: string[]): Effect[] {
  const effects = new Effects(new Places(scene, own), call.input, scene.disposable && call.tool !== "node");
  const use = BY_NAME.get(call.tool.toLowerCase().replace(/^collaboration|_/g, "")) ?? other;
  try {
    use({ tool: call.tool, input: call.input, effects, disposable: scene.disposable });
  } catch (error) {
    const why = error instanceof z.ZodError ? "its input has the wrong shape" : messageOf(error);
    effects.add("unknown", `${call.tool} ${UNKNOWN} (${why})`, call.tool);
  }
  return effects.all;
}
