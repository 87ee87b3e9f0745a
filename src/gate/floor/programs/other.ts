import type { Call } from "../shell/call.ts";
import type { Program } from "./program.ts";

const OUTPUT_OPTION =
  /^(-o|--(out|output|outfile|out-?dir|output-(file|dir)|dest|destination|prefix|target-dir))(=|$)/i;

/** Commands that are harmless on ordinary words, so that little is lost by taking a mere argument for one. */
const WRAPPED =
  /^(\/\S*\/)?(rm|rimraf|shred|dd|chmod|chown|mv|find|git|npm|twine|kubectl|terraform|(ba|da|z)?sh(?= -\w*c )) /;

/** Counts a write only where the word plainly leads away, since it may not be a path at all. */
export function mayWrite(call: Call, path: string | undefined): void {
  if (path && /^(\/|\.\.\/)/.test(path)) call.use("write", path);
}

/** Any program might be a wrapper, so a command that is spelt out among its arguments is followed. */
export function mayWrap(call: Call): void {
  const { args } = call;
  const start = args
    .slice(0, 16)
    .findIndex((arg, at) => !/\s/.test(arg) && WRAPPED.test(args.slice(at, at + 3).join(" ")));
  if (start >= 0) call.run(args.slice(start));
}

/** Editors and database clients hand a line that starts with `!` or `.shell` to a shell. */
export function escapes(call: Call): void {
  for (const arg of call.args) {
    const text = /^(?:[:+\\]?!|\.shell |\.system )(.+)/s.exec(arg)?.[1];
    if (text !== undefined) call.script(text);
  }
}

/** A program that is not in the table is the workspace's own code, and the sandbox is what holds it. */
export const OTHER: Program = {
  also(call) {
    for (const [index, arg] of call.args.entries()) {
      const option = OUTPUT_OPTION.exec(arg)?.[0];
      mayWrite(call, option && (arg.slice(option.length) || call.args[index + 1]));
    }
    mayWrap(call);
  },
};
