import type { Access } from "../effects.ts";
import type { Call } from "../shell/call.ts";
import { UNKNOWN } from "../text.ts";

const LITERAL = String.raw`[rbf]?(?:"((?:[^"\\\n]|\\.){1,512})"|'((?:[^'\\\n]|\\.){1,512})')`;
const UNWRAPPED = String.raw`[ (]{1,4}(?:[\w.]{0,24}(?:expanduser|expand_path|Path|glob)[( ])?`;
const after = (calls: string, rest = ""): RegExp => new RegExp(`(?:${calls})${UNWRAPPED}${LITERAL}${rest}`, "g");

/** Calls, in the common scripting languages, whose first argument says what they act on. */
const PATHS: [Access, RegExp][] = [
  ["purge", after(String.raw`\b(?:rmtree|remove_tree|rm_rf|rm_r|rmSync|removeSync|removedirs)`)],
  [
    "delete",
    after(String.raw`\b(?:os\.remove|os\.rename|shutil\.move|unlink|unlinkSync|rmdir|rmdirSync|File\.delete|fs\.rm)`),
  ],
  ["delete", after(String.raw`\bPath`, String.raw`\)\.(?:unlink|rmdir)`)],
  [
    "write",
    after(String.raw`\b(?:writeFile|writeFileSync|appendFile|appendFileSync|File\.write|file_put_contents|os\.chmod)`),
  ],
  ["write", after(String.raw`\bopen`, String.raw`\)?, ?(?:mode=)?["'](?:[wax]|r\+)`)],
  ["write", after(String.raw`\bPath`, String.raw`\)\.write_`)],
  ["list", after(String.raw`\b(?:open|Path|readFile|readFileSync|File\.read|file_get_contents|connect)`)],
];
const COMMANDS = after(
  String.raw`\b(?:system|popen|execSync|shell_exec|getoutput|subprocess\.\w{1,12})|child_process["']\)\.exec`,
);
const ARGV = /\bsubprocess\.\w{1,12}\(\[((?:\s?["'][^"'\n]{0,256}["'],?){1,32})\]/g;
const AWK_OUTPUT = /\bprintf?\b[^;}\n]{0,200}?(>|\|) ?"([^"\n]{1,512})"/g;
const RUNS_DOWNLOAD = /\b(?:exec|eval)\([^\n]{0,80}(?:urlopen|requests\.get|b64decode|atob)\(/;

/**
 * Code in another language is the workspace's own, and the sandbox is what holds it. This catches only the plain
 * cases, in which a one-line program spells out an absolute path or a shell command.
 */
export function scanCode(call: Call, code: string): void {
  call.checkFetched(code);
  call.shell.spend(code.length);
  if (RUNS_DOWNLOAD.test(code)) call.effect("run_download");
  for (const [access, pattern] of PATHS) {
    for (const [, double, single] of code.matchAll(pattern)) {
      const path = double ?? single ?? "";
      if (/^(\/|~\/|~$|\.\.\/)/.test(path)) call.use(access, path.replace(/^~/, call.shell.effects.places.home));
    }
  }
  const runs = (text: string): void => {
    if (call.shell.findProgram(text.split(" ")[0] ?? "")) call.script(text.replace(/\\(["'])/g, "$1"));
  };
  for (const [, double, single] of code.matchAll(COMMANDS)) runs(double ?? single ?? "");
  for (const [, list = ""] of code.matchAll(ARGV)) {
    call.run([...list.matchAll(/["']([^"']*)["']/g)].map(([, word = ""]) => word));
  }
  if (/^(perl|ruby|php)/.test(call.name)) for (const [, text = ""] of code.matchAll(/`([^`\n]{1,512})`/g)) runs(text);
  if (!call.name.endsWith("awk")) return;
  for (const [, operator, target = ""] of code.matchAll(AWK_OUTPUT)) {
    if (operator === ">") call.use("write", target);
    else call.script(target, ["sh"], call.streams.input || UNKNOWN);
  }
}
