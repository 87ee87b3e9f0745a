import type { Mark } from "../../../../ground/protocol/evidence.ts";
import { VERDICTS } from "../../../../ground/protocol/evidence-wording.ts";
import { bold, cyan, green, red, yellow } from "../../output.ts";

function colourLine(line: string, inHeader: boolean): string {
  if (inHeader) return bold(line);
  if (line.startsWith("@@")) return cyan(line);
  if (line.startsWith("+")) return green(line);
  return line.startsWith("-") ? red(line) : line;
}

/** A patch for a terminal. If it has marks, a margin shows the lines that need eyes, and a note above them says why. */
export function markedPatch(patch: string, marks: Mark[] = []): string {
  const byPath = Map.groupBy(marks, ({ path }) => path);
  let [path, next, inHeader] = ["", 0, false];
  let previous: Mark | undefined;
  const shown = patch.split("\n").map((line) => {
    const start = /^@@ -\S+ \+(\d+)(,0)?/.exec(line);
    inHeader = line.startsWith("diff ") || (inHeader && !start);
    if (inHeader) path = /^(?:---|\+\+\+) [ab]\/(.*?)\t?$/.exec(line)?.[1] ?? path;
    if (start) next = Number(start[1]) + (start[2] ? 1 : 0);
    const covers = ({ line: first, lines }: Mark): boolean =>
      lines === 0 ? line[0] === "-" && next === first + 1 : next >= first && next < first + lines;
    const mark = !inHeader && /^[-+]/.test(line) ? byPath.get(path)?.find(covers) : undefined;
    if (!inHeader && /^[ +]/.test(line)) next++;
    const note = mark && mark !== previous ? `${yellow(`? ${VERDICTS[mark.verdict]}:`)}\n` : "";
    if (!line.startsWith("\\")) previous = mark;
    return note + (marks.length === 0 ? "" : mark ? yellow("? ") : "  ") + colourLine(line, inHeader);
  });
  return shown.join("\n");
}
