import type { Call } from "../shell/call.ts";
import { byName } from "../shell/options.ts";
import { linesOf, NAME, UNKNOWN } from "../text.ts";
import type { Role } from "./program.ts";
import { Source } from "./source.ts";

/** Functions of the common scripting languages, by their last name or two, with what each argument is taken for. */
const FUNCTIONS = byName<Role[]>({
  "rmtree remove_tree rm_rf rm_r remove_dir remove_entry rmSync removeSync removedirs rm Deno.remove": ["purge"],
  "os.remove .remove fs.remove unlink unlinkSync rmdir rmdirSync File.delete rm_f": ["delete"],
  "os.rename os.replace move .rename fs.rename renameSync FileUtils.mv": ["delete", "write"],
  "shutil.copy copy2 copyfile copytree copyFile copyFileSync cpSync FileUtils.cp cp_r": ["search", "write"],
  [`writeFile writeFileSync appendFile appendFileSync createWriteStream File.write IO.write Bun.write file_put_contents os.chmod
    chmodSync os.chown os.truncate truncateSync makedirs os.mkdir mkdirSync`]: ["write"],
  "readFile readFileSync File.read file_get_contents": ["send"],
  make_archive: ["write", "data", "search"],
  "sqlite3.connect .connect": ["list"],
});
const CALL = /(?:(\w{0,32}\)?)(\.))?\b(\w{1,32})(?= ?[(\ufde8]| glob\b| \$)/g;
const STARTS = /^(system|popen|shell_exec|passthru|execute|getoutput|exec\w{0,8}|spawn\w{0,4})$/;
const STARTS_IN_PYTHON = /^(run|call|check_call|check_output|Popen)$/;
const PATH_METHOD =
  /(\bPath(?:\.home)?\([^()\n]{0,200}\)[^()\n.]{0,100}\)?|\b\w{1,32})\.(unlink|rmdir|write_|read_|open\()/g;
const LISTS =
  /(\bPath(?:\.home)?\([^()\n]{0,200}\)\.)?\b(?:[ir]?glob(?:Sync)?|walk|listdir|scandir|iterdir|readdir(?:Sync)?)\(/g;
const AWK_REDIRECT = /(?:\bprintf?\b[^;}\n]{0,200}?(>|\|)|\bgetline\b[^;}\n<]{0,32}(<)) ?(\ufde8\d+\ufde8)(?! ?\?)/g;
const AWK_COMMAND = /(\ufde8\d+\ufde8) ?\| ?getline/g;
const FETCH = String.raw`\b(?:urlopen|requests\.get|b64decode|decode_base64|atob|fetch)\(`;
const RUNS_DOWNLOAD = new RegExp(String.raw`(?<!\.)\b(?:exec|eval)\(.{0,80}${FETCH}|${FETCH}.{0,120}\beval\b`);
const DECODES = new RegExp(`${FETCH}|Buffer\\.from\\(`);
const EVALUATES = /(?<![.\w])(exec|eval)\b/;

/** Whether code runs other text as code, which may then be its input. */
export const evaluates = (code: string): boolean => EVALUATES.test(code);

/**
 * Code in another language is the workspace's own, and the sandbox is what holds it. This catches the plain cases, in
 * which it spells out a path outside the workspace or a shell command. Text inside its strings is only data.
 */
export function scanCode(call: Call, text: string): void {
  const { shell, name: language } = call;
  call.checkFetched(text);
  shell.spend(text.length * 4);
  const isAwk = language.endsWith("awk");
  const source = new Source(text, shell.effects.places.home, (term) => {
    if (isAwk && /^\$\d$/.test(term)) return linesOf(call.streams.input).join(" ") || UNKNOWN;
    return /(argv|ARGV)\[\d\]$/.test(term) ? call.args.at(-1) : undefined;
  });
  const { code } = source;
  const start = call.state;
  let deletesUnnamed = language === "perl" && /\bunlink\b(?! ?[(\ufde8])/.test(code);
  const use = (role: Role, path: string): void => {
    deletesUnnamed ||= (role === "delete" || role === "purge") && path.startsWith(NAME);
    const plain = /^(\/|\.\.(\/|$))/.test(path) || (role === "send" && /^[\w./-]+$/.test(path));
    if (!plain) return;
    // What it reads may well be printed.
    if (role === "send") shell.release(call.read(path));
    else call.use(role, path);
  };
  const open = (path: string, mode: string): void => use(/^([wax>]|r?b?\+)/.test(mode) ? "write" : "send", path);
  const runs = (words: string[]): void => {
    const [first = "", second] = words;
    // A command with parts that are not known is no more to be seen into than the rest of the program.
    if (words.join().includes(NAME) && !/^rm\b/.test(first)) return;
    if (!shell.findProgram(first.split(" ")[0]?.split("/").at(-1) ?? "") && !first.startsWith("cd ")) return;
    if (/\s/.test(first)) call.script(first);
    else call.run(second === first ? words.slice(1) : words);
  };

  if (RUNS_DOWNLOAD.test(code)) call.effect("run_download");
  const inPython = code.includes("subprocess");
  for (const { 0: all, 1: owner = "", 2: dot, 3: name = "", index } of code.matchAll(CALL)) {
    const roles = FUNCTIONS.get(`${dot && !owner ? "?" : owner}.${name}`) ?? FUNCTIONS.get(name);
    const starts = STARTS.test(name) ? name !== "execute" || owner === "os" : inPython && STARTS_IN_PYTHON.test(name);
    if (!roles && !starts && !/^(open|chdir|eval|execute)$/.test(name)) continue;
    shell.spend(400);
    const expressions = source.argumentsAt(index + all.length);
    const values = expressions.map((expression) => source.value(expression, index));
    const [first = "", second = "", third = ""] = values;
    for (const [position, role] of roles?.entries() ?? []) use(role, values[position] ?? "");
    if (roles?.[0] === "purge" && first === NAME && /environ|getenv|\.env\./.test(expressions[0] ?? "")) {
      call.use("purge", UNKNOWN);
    }
    if (name === "execute" && /^drop (database|schema)\b/i.test(first)) call.effect("change_remote");
    if (name === "chdir") call.use("chdir", first.startsWith("/") ? first : `${shell.effects.places.temp}/a/b`);
    else if (name === "open" && language.startsWith("perl")) open(third || second.replace(/^[+<> ]+/, ""), second);
    else if (name === "open" && /^(|io|codecs|gzip|File)$/.test(owner)) open(first, second);
    if (starts && DECODES.test(expressions[0] ?? "")) call.effect("run_download");
    if (starts)
      runs(values.filter((_, position) => position === 0 || !/^\s*(\w+=|\{)/.test(expressions[position] ?? "")));
    if (!dot && /^(exec|eval)$/.test(name)) shell.nested(() => scanCode(call, first));
  }
  for (const { 0: all, 1: owner = "", 2: method = "", index } of code.matchAll(PATH_METHOD)) {
    shell.spend(400);
    const path = source.value(owner, index);
    if (/^(unlink|rmdir)$/.test(method)) use("delete", path);
    else open(path, method === "open(" ? source.value(source.argumentsAt(index + all.length)[0] ?? "", index) : method);
  }
  // What it deletes under a name that cannot be followed is taken to come from what it lists or is fed.
  if (deletesUnnamed) {
    for (const { 0: all, 1: owner, index } of code.matchAll(LISTS)) {
      shell.spend(400);
      use("delete", source.value(owner ?? source.argumentsAt(index + all.length)[0] ?? "", index));
    }
    if (/stdin/i.test(code) || language === "perl") for (const line of linesOf(call.streams.input)) use("delete", line);
  }
  if ((/^(perl|ruby|php)/.test(language) || code.includes("$\ufde8")) && !/^\s*s\W/.test(code))
    for (const command of source.ticked) runs([command]);
  if (isAwk) {
    for (const [, output, input, literal = ""] of code.matchAll(AWK_REDIRECT)) {
      const target = source.value(literal, 0);
      if (output === "|") call.script(target, ["sh"], call.streams.input || UNKNOWN);
      else call.use(input ? "read" : "write", target);
    }
    for (const [, literal = ""] of code.matchAll(AWK_COMMAND)) call.script(source.value(literal, 0));
  }
  call.state = start;
}
