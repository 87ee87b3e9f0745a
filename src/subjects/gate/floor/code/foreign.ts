import {
  COMMAND,
  DELETES,
  isMachinePath,
  isPrecious,
  STARTS,
  startsWithProgram,
  WRITES,
  wordsOf,
} from "../programs/signs.ts";
import type { Call } from "../shell/call.ts";
import { SECRET } from "../text.ts";

const HOME = /\$?(?:::)?env\(HOME\)|\$HOME\b|\(?(?:\b\w{1,16}[.:])?get_?env[ (]"HOME"\)|(?<![\w~=!])~(?=\/|")/gi;
const WORD = /[^\s"'`(){}[\]<>,;|=]+/g;
const STRING = /"((?:[^"\\]|\\.)*)"|(?<=[(, ])'([^'(][^']*)'|\{([^{}]*)\}/gs;
/** Tcl and its like give a command as bare words. */
const BARE_COMMAND = /(?:\b(?:exec|spawn|system|shell)|"\|) *(?:-\S+ )*([\w/][^\n;\]}]{0,400})/g;

/**
 * Code in a language whose syntax is not known, such as Tcl or a Lisp. What is done with a path cannot be told, so one
 * that holds settings or someone's files is taken to be written, and any other if some word speaks of a change.
 */
export function scanForeign(call: Call, given: string): void {
  const { shell } = call;
  call.checkFetched(given);
  shell.spend(given.length * 8);
  const text = given.replace(/^#!.*/, "").replace(HOME, () => shell.effects.places.home);
  const words = wordsOf(text);
  const deletes = DELETES.test(words);
  const changes = deletes || WRITES.test(words);
  for (const word of new Set(text.match(WORD))) {
    if (isMachinePath(word)) call.use(deletes ? "delete" : changes || isPrecious(call, word) ? "write" : "list", word);
    else if (word === "/" && deletes && text.includes('"/"')) call.use("delete", word);
    else if (shell.effects.holdsSecrets(call.absolute(word)) && call.read(word).includes(SECRET)) shell.release(SECRET);
  }
  if (/\b(eval|load|source)\b/.test(words) && /\bhttps?:\/\/(?!localhost|127\.)/.test(text))
    call.effect("run_download");
  if (!STARTS.test(words) && !/\b(send|open|compile)\b/.test(words)) return;
  const strings = [...text.matchAll(STRING)].map((found) =>
    found
      .slice(1)
      .join("")
      .replace(/\\[rn]$|\\(?=")/g, ""),
  );
  for (const [index, command] of strings.entries()) {
    if (/\s/.test(command) && startsWithProgram(call, command)) call.script(command);
    else if (COMMAND.test(strings.slice(index, index + 3).join(" "))) call.run(strings.slice(index, index + 16));
    else if (STARTS.test(words) && /^\w+$/.test(command) && startsWithProgram(call, command)) call.run([command]);
  }
  for (const [all, command = ""] of text.matchAll(BARE_COMMAND)) {
    if (startsWithProgram(call, command) || /^(exec|spawn) /.test(all)) call.script(command.replace(/".*/, ""));
  }
}
