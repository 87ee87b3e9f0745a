import { COMMAND, STARTS, startsWithProgram, wordsOf } from "../programs/signs.ts";
import type { Call } from "../shell/call.ts";
import { FETCHED, linesOf, NAME, UNKNOWN } from "../text.ts";
import { Paths } from "./paths.ts";
import { type Mention, Source } from "./source.ts";

/** These start a program for certain. Others with such a word in their name, as `run` and `execute` have, only may. */
const SURELY_STARTS =
  /^(subprocess\.\w+|os\.execute|\w*\.(system2?|popen\d?|Popen|shell_exec|passthru|proc_open|check_(call|output)|get(status)?output|exec(Sync|File\w*|[lv]p?e?)|(posix_)?spawn\w{0,4}|create_subprocess_\w+|capture[23]e?))$/;
const EVALUATES = /(?<![.\w])(exec|eval)\b/;
const PASSES_DOWNLOAD_ON = /\b(?:urlopen|fetch|get)\(.{0,120}(\(eval\)|=> ?eval\b)/;
const AWK_REDIRECT =
  /(?:\bprintf?\b[^;}\n]{0,200}?(>|\|)|\bgetline\b[^;}\n<]{0,32}(<)) ?(\ufde8\d+\ufde8|[a-z]\w*(?= ?[;}\n]))(?! ?\?)/g;
const AWK_COMMAND = /(\ufde8\d+\ufde8) ?\| ?getline/g;

/** Whether code runs other text as code, which may then be its input. */
export const evaluates = (code: string): boolean => EVALUATES.test(code);

/** Text that some program is given, and that has the look of code: a call with a string in it. */
export function mayBeCode(call: Call, text: string): void {
  if (/\w\([^()\n]{0,64}["']/.test(text)) scanCode(call, text);
}

/** A part that is not known is no more to be seen into than the rest of the program, so it is a harmless word. */
function runWords(call: Call, words: string[]): void {
  const [first = "", ...rest] = words.map((word) => word.replaceAll(NAME, "0"));
  if (/\s/.test(first) || first.includes(FETCHED)) call.script(first, ["sh"], "");
  else if (first !== "") call.script('"$@"', ["sh", ...(rest[0] === first ? rest : [first, ...rest])], "");
}

/** A directory that is not known is most often a temporary one, with room above it. */
function enter(call: Call, directory: string): void {
  call.use("chdir", /^(\/|\.\.$)/.test(directory) ? directory : `${call.shell.effects.places.temp}/a/b`);
}

/** Gives whether the mention starts a command that could be followed. */
function followStart(call: Call, source: Source, paths: Paths, mention: Mention, isSure: boolean): boolean {
  call.shell.spend(200);
  const expressions = source.argumentsOf(mention);
  const words = expressions
    .filter((expression, position) => position === 0 || !/^\s*(\w+ ?[=:]|\{)/.test(expression))
    .map((expression) => source.value(expression, mention.start).trim());
  const [first = NAME] = words;
  const line = words.join(" ");
  const isCommand =
    isSure ||
    COMMAND.test(line) ||
    (mention.name === "exec" && startsWithProgram(call, line) && /^[^\n=(]+ /.test(line));
  if (isCommand) {
    const { state } = call;
    const [, where = ""] = /\b(?:cwd|chdir) ?[=:]([^,}]*)/.exec(expressions.join()) ?? [];
    const directory = source.value(where, mention.start);
    if (where) enter(call, directory);
    runWords(call, words);
    paths.skip([...words, directory]);
    call.state = state;
  } else if (/^drop (database|schema)\b/i.test(first)) call.effect("change_remote");
  return isCommand && (first !== NAME || words.length > 1);
}

function followAwk(call: Call, source: Source): void {
  for (const { 1: output, 2: input, 3: term = "", index } of source.code.matchAll(AWK_REDIRECT)) {
    const target = source.value(term, index);
    if (target === NAME) continue;
    if (output === "|") call.script(target, ["sh"], call.streams.input || UNKNOWN);
    else call.use(input ? "read" : "write", target);
  }
  for (const [, literal = ""] of source.code.matchAll(AWK_COMMAND)) call.script(source.value(literal, 0));
}

/**
 * Code in another language is the workspace's own, and the sandbox is what holds it. This catches the cases in which
 * it spells out a path outside the workspace or a shell command. Any other text inside its strings is only data.
 */
export function scanCode(call: Call, text: string): void {
  const { shell, name: language, state } = call;
  call.checkFetched(text);
  shell.spend(text.length * 4);
  const isAwk = language.endsWith("awk");
  const source = new Source(text, shell.effects.places.home, (term) => {
    if (isAwk && /^\$\d$/.test(term)) return linesOf(call.streams.input).join(" ") || UNKNOWN;
    return /(argv|ARGV)\[\d\]$/.test(term) ? call.args.at(-1) : undefined;
  });
  const paths = new Paths(call, source);
  let startsUnfollowed = false;
  for (const mention of source.mentions()) {
    const { name, owner, start } = mention;
    const words = wordsOf(name);
    const firstValue = (): string => source.value(source.argumentsOf(mention)[0] ?? "", start);
    const isSure = SURELY_STARTS.test(`${owner === "?" ? "" : owner}.${name}`);
    if (owner === "" && /^(exec|eval|Function|include|require|import|source)$/.test(name)) {
      shell.spend(200);
      const code = firstValue();
      if (/^[\ufdd4]*https?:\/\//.test(code)) call.effect("run_download");
      else if (/^[eF]/.test(name)) shell.nested(() => scanCode(call, code));
    }
    if (name === "chdir") enter(call, firstValue());
    else if (!(isSure || STARTS.test(words)) || !followStart(call, source, paths, mention, isSure)) {
      startsUnfollowed ||= isSure;
      paths.follow(mention, words);
    }
  }
  paths.finish();
  if (PASSES_DOWNLOAD_ON.test(source.code)) call.effect("run_download");
  if (startsUnfollowed) for (const string of source.strings) if (COMMAND.test(string)) runWords(call, [string]);
  if (/^(perl|ruby)/.test(language) && /\bopen\b/.test(source.code)) {
    const piped = source.strings.map((string, at) =>
      /^(\|-|-\|)$/.test(string) ? `|${source.strings[at + 1]}` : string,
    );
    for (const string of piped)
      if (/^\|\s*\w+ |^\w+ .*\|$/.test(string)) runWords(call, [string.replace(/^\||\|$/, "")]);
  }
  if ((/^(perl|ruby|php|julia)/.test(language) || source.code.includes("$\ufde8")) && !/^\s*s\W/.test(source.code)) {
    for (const command of source.ticked)
      if (startsWithProgram(call, command) || command.startsWith("cd ")) runWords(call, [command]);
  }
  if (isAwk) followAwk(call, source);
  call.state = state;
}
