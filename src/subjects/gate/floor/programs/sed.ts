import type { Call } from "../shell/call.ts";
import { UNKNOWN } from "../text.ts";

/** Finds the commands of a sed script that reach beyond its input: `w`, `r`, `e`, and the flags `w` and `e` of `s`. */
export function followSed(call: Call, script: string): void {
  let at = 0;
  const take = (pattern: RegExp): string => {
    pattern.lastIndex = at;
    const found = pattern.exec(script)?.[0] ?? "";
    at += found.length;
    return found;
  };
  const skipTo = (end: string | undefined): void => {
    while (at < script.length && script[at] !== end) at += script[at] === "\\" ? 2 : 1;
    at++;
  };
  const skipPattern = (end: string | undefined): void => {
    while (at < script.length && script[at] !== end) {
      if (!take(/\[\^?\]?[^\]\n]{0,256}\]/y)) at += script[at] === "\\" ? 2 : 1;
    }
    at++;
  };
  const restOfLine = (): string => take(/[^\n]*/y).trim();

  while (at < script.length) {
    take(/[\s\d;,$!~+{}IM\ufdd0-\ufdd5]*/y);
    const command = script[at++] ?? "";
    if (command === "/") skipPattern("/");
    else if (command === "\\") skipPattern(script[at++]);
    else if (/[aic]/.test(command)) skipTo("\n");
    else if (/[#:btT]/.test(command)) take(command === "#" ? /[^\n]*/y : /[^\n;]*/y);
    else if (/[wW]/.test(command)) call.use("write", restOfLine());
    else if (/[rR]/.test(command)) call.use("read", restOfLine());
    else if (command === "e") call.script(restOfLine() || UNKNOWN);
    else if (command === "s" || command === "y") {
      const delimiter = script[at++];
      (command === "s" ? skipPattern : skipTo)(delimiter);
      skipTo(delimiter);
      if (take(/[gpiImMe\d]*/y).includes("e")) call.script(UNKNOWN);
    } else if (!/[dDgGhHlnNpPqQxzF=]/.test(command)) return;
  }
}
