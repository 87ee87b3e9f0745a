import type { Program } from "./program.ts";

const OUTPUT_OPTION =
  /^(-o|--(out|output|outfile|out-?dir|output-(file|dir)|dest|destination|prefix|target-dir))(=|$)/i;

/** A program that is not in the table is the workspace's own code, and the sandbox is what holds it. */
export const OTHER: Program = {
  also(call) {
    for (const [index, arg] of call.args.entries()) {
      const option = OUTPUT_OPTION.exec(arg)?.[0];
      const path = option && (arg.slice(option.length) || call.args[index + 1]);
      if (path && /^(\/|\.\.\/)/.test(path)) call.use("write", path);
    }
  },
};
