import { useState } from "preact/hooks";
import type { SyntaxToken } from "../../../dashboard/diff/colours.ts";
import { endingOf, piecesOf } from "../../../dashboard/diff/pieces.ts";
import type { DiffLine } from "../../../dashboard/diff-lines.ts";

/** Of a longer line, the rest is drawn on request. */
const LONGEST_DRAWN = 2000;

export function Code({
  line,
  tokens,
  usualEnding,
}: {
  line: DiffLine;
  tokens?: SyntaxToken[];
  usualEnding: DiffLine["ending"];
}) {
  const [length, setLength] = useState(LONGEST_DRAWN);
  const ending = endingOf(line, usualEnding);
  return (
    <code>
      {piecesOf(line, tokens, length).map(({ text, classes }) =>
        classes.length > 0 ? <span class={classes.join(" ")}>{text}</span> : text,
      )}
      {line.text.length > length && (
        <button type="button" class="ending" onClick={() => setLength(Infinity)}>
          {(line.text.length - length).toLocaleString("en")} more characters
        </button>
      )}
      {ending && <span class="ending">{ending}</span>}
    </code>
  );
}
