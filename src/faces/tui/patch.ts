import { bold, cyan, green, red } from "../cli/output.ts";

/** How a line of a patch is coloured. */
export function diffColour(line: string): (text: string) => string {
  if (/^(diff |index |--- |\+\+\+ )/.test(line)) return bold;
  return { "@": cyan, "+": green, "-": red }[line.charAt(0)] ?? String;
}
