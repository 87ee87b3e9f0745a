import { parse } from "diff2html/lib-esm/diff-parser";
import type { DiffBlock, DiffFile } from "diff2html/lib-esm/types";
import { useMemo, useState } from "preact/hooks";
import { plain, plainLines } from "../../../../ground/protocol/plain-text.ts";
import { diffQuery } from "../../../dashboard/queries.ts";
import { DIFF_CUT, NO_DIFF } from "../../../dashboard/wording.ts";
import { useFeed } from "../hooks.ts";
import { Badge, Empty, Notice, Pending } from "../parts.tsx";

/** Files are unfolded at first until the page holds this many lines. */
const UNFOLDED_LINES = 2000;

const lengthOf = ({ blocks }: DiffFile): number => blocks.reduce((sum, { lines }) => sum + lines.length, 0);

function changeOf({ isNew, isDeleted, isRename, oldName, oldMode, newMode }: DiffFile): string | undefined {
  if (isNew || isDeleted) return isNew ? "new" : "deleted";
  if (isRename) return `was ${oldName}`;
  return newMode && `mode ${oldMode} → ${newMode}`;
}

function Hunk({ block }: { block: DiffBlock }) {
  return (
    <tbody>
      <tr class="hunk">
        <td colSpan={4}>{plain(block.header)}</td>
      </tr>
      {block.lines.map(({ type, oldNumber, newNumber, content }) => (
        <tr key={`${oldNumber} ${newNumber}`} class={type}>
          <td>{oldNumber}</td>
          <td>{newNumber}</td>
          <td>{content[0]}</td>
          <td>{content.slice(1)}</td>
        </tr>
      ))}
    </tbody>
  );
}

function File({ file, unfolded }: { file: DiffFile; unfolded: boolean }) {
  const [open, setOpen] = useState(unfolded);
  const change = changeOf(file);
  return (
    <details class="card file" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <code>{plain(file.isDeleted ? file.oldName : file.newName)}</code>
        {change && <Badge text={change} />}
        <span class="sizes">
          <span class="good">+{file.addedLines}</span> <span class="bad">−{file.deletedLines}</span>
        </span>
      </summary>
      {open && (
        <table>
          {file.blocks.map((block) => (
            <Hunk key={block.header} block={block} />
          ))}
        </table>
      )}
    </details>
  );
}

/** The library only parses. Its own rendering is markup, which the page's policy forbids. */
export function Diff({ id }: { id: string }) {
  const { value, problem } = useFeed(diffQuery(id));
  const files = useMemo(() => {
    let lines = 0;
    // The parser takes a lone carriage return for a line break, with which a file could forge a header.
    return parse(plainLines(value?.diff ?? "")).map((file) => {
      const unfolded = lines + lengthOf(file) <= UNFOLDED_LINES;
      if (unfolded) lines += lengthOf(file);
      return <File key={`${file.oldName} ${file.newName}`} file={file} unfolded={unfolded} />;
    });
  }, [value?.diff]);
  if (!value) return <Pending problem={problem} />;
  if (files.length === 0) return <Empty title="No changes to show">{NO_DIFF}</Empty>;
  return (
    <div class="diff">
      {value.truncated && <Notice text={DIFF_CUT} />}
      {files}
    </div>
  );
}
