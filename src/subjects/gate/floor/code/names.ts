/* What the name of a function suggests. Each pattern is for the result of `wordsOf`. */
import { anyWord, DELETES, WRITES } from "../programs/signs.ts";

export const LOOKS =
  anyWord(`print\\w* puts? say echo log assert\\w* expect repr len str is\\w* has exists? l?stat access
  get\\w* load\\w* read\\w* parse\\w* search \\w*match test compile sub replace \\w*with r?split\\w* [lr]?strip find\\w*
  (base|dir)name (norm|rel|common)\\w* which valid\\w* check verify saniti[sz]e canonical\\w* require import include ^from
  route use post patch`);
/** These hand a path on, or what lies beneath it. */
export const PASSES_ON =
  anyWord(`\\w*path(name)? home(dir)? join\\w* format expand\\w* resolve new array list find for\\w*
  if elif in not and or return append push insert add register configure defaults? set(default|env|attr)? navigate redirect
  strn?(cpy|cat) writestr`);
/** What these give back is a way to change the file. */
export const OPENS = anyWord("open\\w* connect\\w* create\\w* database db \\w*writer (file|output).(handler|stream)");

/** These may change the file even when they are called for their value. */
export const MAY_CHANGE = anyWord(
  `${DELETES.source} empty clear clean output export \\w*write creat clone save store persist download ensure to.(csv|json|file)`,
);

/** These mostly act on memory, or on a file that is open already. */
export const SELDOM_ON_PATHS = /^(write|writelines|dump|copy|save)$/;
const NOT_ON_PATHS = /^(append|remove(pre|suf)fix|writestr)$/;
const OF_FILES =
  anyWord(`files? dir\\w* folders? tree paths? all a?sync recursive\\w* [rfps]{1,2} force secure safe\\w* quietly
  atomic\\w* if exists to into as text bytes string contents? lines json yaml csv entry symbolic os fs`);

/** The change that a name speaks of, unless it says what else it changes, as `removeDotSegments` does. */
export function changeIn(words: string): "delete" | "write" | undefined {
  const change = DELETES.test(words) ? "delete" : WRITES.test(words) ? "write" : undefined;
  if (!change || NOT_ON_PATHS.test(words)) return undefined;
  const others = words.split(" ").filter((word) => word && !DELETES.test(word) && !WRITES.test(word));
  return others.length === 0 || others.some((word) => OF_FILES.test(word)) ? change : undefined;
}
