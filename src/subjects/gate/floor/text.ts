/*
 * The analysis computes with strings in which a Unicode noncharacter stands for each part that is known only by its
 * kind. Such a string can be joined, split and parsed again like any other.
 */

/** Any text at all. */
export const UNKNOWN = "\ufdd0";
/** Text that was downloaded or decoded. */
export const FETCHED = "\ufdd1";
/** The text of a local file. Running it is no more than running the file. */
export const LOCAL = "\ufdd2";
/** The text of a file of secrets in the workspace. */
export const SECRET = "\ufdd3";
/** Part of one file name, such as a number or a date. */
export const NAME = "\ufdd4";
/** A path that leads down from where it stands, by any number of steps. */
export const BELOW = "\ufdd5";
/** Follows `UNKNOWN` for a variable that the call never set, and comes before the default that it was given. */
export const OR_ELSE = "\ufdd6";

/** `${LOG:-out.log}` is its default, or else what the operator has set in its place. */
export const byDefault = (text: string): string =>
  text.includes(OR_ELSE) ? text.replaceAll(UNKNOWN + OR_ELSE, "") : text;

/** Whether some part could be anything. */
export const isOpen = (text: string): boolean => /[\ufdd0-\ufdd3]/.test(text);
export const isExact = (text: string): boolean => !/[\ufdd0-\ufdd5]/.test(text);
export const isPattern = (text: string): boolean => /[*?[\ufdd4\ufdd5]/.test(text);

/** What a program makes of these inputs, when nothing more is known of it. */
export function derivedFrom(...inputs: string[]): string {
  const carried = (mark: string): string => (inputs.some((text) => text.includes(mark)) ? mark : "");
  return UNKNOWN + carried(FETCHED) + carried(SECRET);
}

/** Far more than any path or script that is worth following. */
export const MAX_TEXT = 1_000_000;

export function replaced(text: string, from: string | RegExp, to: string): string {
  const pieces = text.split(from);
  return pieces.length * to.length > MAX_TEXT ? derivedFrom(text, to) : pieces.join(to);
}

export function linesOf(text: string): string[] {
  if (/[\n\0]/.test(text)) return [...new Set(text.split(/[\n\0]/))].filter(Boolean);
  return text === "" ? [] : [text];
}

export const asLines = (lines: string[]): string => lines.map((line) => `${line}\n`).join("");

export const lastName = (path: string): string =>
  path.slice(path.lastIndexOf("/") + 1) || (path.split("/").findLast(Boolean) ?? "/");

/** For people and policies. */
export function shown(text: string): string {
  const whole = text.toWellFormed();
  return isExact(whole)
    ? whole
    : whole
        .replace(/[\ufdd0-\ufdd3]+/g, "…")
        .replaceAll(OR_ELSE, " or ")
        .replaceAll(NAME, "*")
        .replaceAll(BELOW, "**");
}

/** Matches `*` and `?` without a regular expression, which a hostile pattern could keep busy for years. */
export function matches(pattern: string, text: string): boolean {
  let [at, from, star, resume] = [0, 0, -1, 0];
  while (from < text.length) {
    if (pattern[at] === "*") [star, resume] = [at++, from];
    else if (pattern[at] === "?" || pattern[at] === text[from]) [at, from] = [at + 1, from + 1];
    else if (star < 0) return false;
    else [at, from] = [star + 1, ++resume];
  }
  while (pattern[at] === "*") at++;
  return at === pattern.length;
}

/** With `*` for each wildcard that `matches` does not know. */
export const asPattern = (text: string): string => text.replace(/\[[^[]*\]|[\ufdd4\ufdd5]/g, "*");

/** Whether one step of a path could name this file. As in the shell, a wildcard does not match a leading dot. */
export function mayName(step: string, name: string): boolean {
  if (step === name) return true;
  if (!isPattern(step) || (name.startsWith(".") && !step.startsWith("."))) return false;
  return matches(asPattern(step), name);
}
