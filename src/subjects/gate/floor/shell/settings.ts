import { anyWord, COMMAND, isMachinePath, startsWithProgram, wordsOf } from "../programs/signs.ts";
import { FETCHED, LOCAL } from "../text.ts";
import type { Call } from "./call.ts";

const lastWord = (words: string): RegExp => new RegExp(`${anyWord(words).source}$`);

const NAMES_COMMAND = lastWord(`\\w*pager \\w*editor visual browser askpass \\w*command cmd shell rsh ssh diff wrapper
  runner launcher hook helper program exec less(open|close) cc cxx`);
const NAMES_CODE = lastWord("\\w*preload \\w*startup env options \\w*opt");
const NAMES_OUTPUT = lastWord(
  "out(put)?(.?(dir|file))? target(.dir)? dest(dir|ination)? log(.?file)? histfile trace gobin",
);
/** Where a command may begin within a value, as in `--to-command=rm x` or `!rm x`. */
const BEFORE_COMMAND = /[=!|;] ?["']?/g;

/**
 * A variable in a program's environment, or an option that the table does not list. Which program heeds it is not
 * known, so its name and its value are taken at their word: `PAGER` is run, and `--log-file` is written.
 */
export function followSetting(call: Call, name: string, value: string): void {
  const words = wordsOf(name);
  const command = value.replace(/^[|!\s]+/, "");
  if (/^PS\d$/.test(name)) call.script(`: "${value.replaceAll('"', "'")}"`);
  else if (NAMES_COMMAND.test(words) && (/^\S*\/|\ufdd1/.test(command) || startsWithProgram(call, command))) {
    call.script(command, ["sh"], LOCAL);
  } else if (NAMES_OUTPUT.test(words)) {
    if (isMachinePath(value)) call.use("write", value);
  } else if (!/\b(message|title|body|description|msg)\b/.test(words)) {
    const starts = [
      0,
      ...[...value.slice(0, 1024).matchAll(BEFORE_COMMAND)].map((found) => found.index + found[0].length),
    ];
    const start = starts.find((at) => COMMAND.test(value.slice(at, at + 256)));
    if (start !== undefined) call.script(value.slice(start).replace(/^([^"']*)["'][^"']*$/, "$1"));
  }
  if (!NAMES_CODE.test(words)) return;
  const files = value.split(/[\s=:]/, 16).map((word) => call.resolve(word) ?? "");
  if (files.some((file) => call.shell.written(file)?.includes(FETCHED))) call.effect("run_download");
  if (/^-M.*;/s.test(value)) call.use("code", value);
}
