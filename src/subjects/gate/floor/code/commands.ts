import { COMMAND, STARTS, startsWithProgram } from "../programs/signs.ts";
import type { Call } from "../shell/call.ts";
import { FETCHED, NAME } from "../text.ts";
import type { Mention, Source } from "./source.ts";

/** These start a program for certain. Others with such a word in their name, as `run` and `execute` have, only may. */
const SURELY_STARTS =
  /^(subprocess\.(run|call)|os\.execute|[\w?]*\.(system2?|popen\d?|Popen|shell_exec|passthru|proc_open|check_(call|output)|get(status)?output|exec(Sync|File\w*|[lv]p?e?)|(posix_)?spawn\w{0,4}|create_subprocess_\w+|capture[23]e?))$/;

const ONLY_EXAMINES = /^(is|has|parse|validate|classify|quote|escape|split|tokeni[sz]e|format|build) (?!.*\band\b)/;

/** A directory that is not known is most often a temporary one, with room above it. */
export function enter(call: Call, directory: string): void {
  call.use("chdir", /^(\/|\.\.$)/.test(directory) ? directory : `${call.shell.effects.places.temp}/a/b`);
}

/** The commands that a program spells out and starts. */
export class Commands {
  private readonly call: Call;
  private readonly source: Source;
  /** It starts something that cannot be followed, which may be any command among its strings. */
  private unfollowed = false;

  constructor(call: Call, source: Source) {
    this.call = call;
    this.source = source;
  }

  /** Gives the values of the command that a mention starts, if it starts one. `words` are those of its name. */
  follow(mention: Mention, words: string): string[] | undefined {
    const { call, source } = this;
    const { name, owner, start } = mention;
    const isSure = SURELY_STARTS.test(`${owner}.${name}`);
    if (!isSure && (!STARTS.test(words) || ONLY_EXAMINES.test(words))) return undefined;
    // A regular expression has an `exec` too.
    if (name === "exec" && /\/[a-z]*\.$/.test(source.code.slice(Math.max(0, start - 8), start))) return undefined;
    const expressions = source.argumentsOf(mention);
    call.shell.spend(100 + expressions.join().length * 4);
    const argv = expressions
      .filter((expression, position) => position === 0 || !/^\s*(\w+ ?[=:]|\{)/.test(expression))
      .map((expression) => source.value(expression, start).trim());
    const line = argv.join(" ");
    if (/^drop (database|schema)\b/i.test(line)) call.effect("change_remote");
    if (line === NAME || argv.length === 0) {
      this.unfollowed ||= isSure;
      return undefined;
    }
    // In Python, `exec` runs code.
    const isExec = name === "exec" && /^[^\n=(]+ /.test(line) && startsWithProgram(call, line);
    if (!isSure && !isExec && !COMMAND.test(line)) return undefined;
    const { state } = call;
    const [, where] = /\b(?:cwd|chdir) ?[=:]([^,}]*)/.exec(expressions.join()) ?? [];
    const directory = source.value(where ?? "", start);
    if (where) enter(call, directory);
    this.run(argv);
    call.state = state;
    return [...argv, directory];
  }

  /** Follows the commands that no function's name marks. */
  finish(): void {
    const { call } = this;
    const { code, strings, ticked } = this.source;
    if (this.unfollowed) for (const text of strings) if (COMMAND.test(text)) this.run([text]);
    if (/^(perl|ruby)/.test(call.name) && /\bopen\b/.test(code)) {
      const piped = strings.map((text, at) => (/^(\|-|-\|)$/.test(text) ? `|${strings[at + 1]}` : text));
      for (const text of piped) if (/^\|\s*\w+ |^\w+ .*\|$/.test(text)) this.run([text.replace(/^\||\|$/, "")]);
    }
    const runsTicked = /^(perl|ruby|php|julia)/.test(call.name) || code.includes("$\ufde8");
    // In a substitution, a backtick is only text.
    if (!runsTicked || /^\s*s\W/.test(code)) return;
    for (const text of ticked) if (startsWithProgram(call, text) || text.startsWith("cd ")) this.run([text]);
  }

  /** A part that is not known is no more to be seen into than the rest of the program, so it is a harmless word. */
  private run(argv: string[]): void {
    const [first = "", ...rest] = argv.map((word) => word.replaceAll(NAME, "0"));
    if (/\s/.test(first) || first.includes(FETCHED)) this.call.script(first, ["sh"], "");
    else if (first !== "") this.call.script('"$@"', ["sh", ...(rest[0] === first ? rest : [first, ...rest])], "");
  }
}
