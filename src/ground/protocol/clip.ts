/** The start of a text, marked where it was cut. */
export function clipEnd(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).toWellFormed()}…`;
}

/** The end of a text, marked where it was cut. */
export function clipStart(text: string, length: number): string {
  return text.length <= length ? text : `…${text.slice(1 - length).toWellFormed()}`;
}
