import { wordsOf } from "../programs/signs.ts";
import type { Call } from "../shell/call.ts";
import { linesOf, NAME, UNKNOWN } from "../text.ts";
import { Commands, enter } from "./commands.ts";
import { CodePaths } from "./paths.ts";
import { Source } from "./source.ts";

const EVALUATES = /(?<![.\w])(exec|eval)\b/;
const LOADS = /^(exec|eval|Function|include|require|import|source)$/;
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
  const source = new Source(text, shell.effects.places, (term) => {
    if (isAwk && /^\$\d$/.test(term)) return linesOf(call.streams.input).join(" ") || UNKNOWN;
    return /(argv|ARGV)\[\d\]$/.test(term) ? call.args.at(-1) : undefined;
  });
  const paths = new CodePaths(call, source);
  const commands = new Commands(call, source);
  for (const mention of source.mentions()) {
    const { name, owner, start } = mention;
    if (name === "chdir" || (owner === "" && LOADS.test(name))) {
      shell.spend(400);
      const first = source.value(source.argumentsOf(mention)[0] ?? "", start);
      if (name === "chdir") enter(call, first);
      else if (/^\ufdd4*https?:\/\//.test(first)) call.effect("run_download");
      else if (/^(exec|eval|Function)$/.test(name)) shell.nested(() => scanCode(call, first));
      else paths.skip([first]);
      if (name !== "exec") continue;
    }
    const words = wordsOf(name);
    const started = commands.follow(mention, words);
    if (started) paths.skip(started);
    else paths.follow(mention, words);
  }
  paths.finish();
  commands.finish();
  if (PASSES_DOWNLOAD_ON.test(source.code)) call.effect("run_download");
  if (isAwk) followAwk(call, source);
  call.state = state;
}
