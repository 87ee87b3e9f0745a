import { useLayoutEffect } from "preact/hooks";
import type { ChangedFile } from "../../../../ground/protocol/methods/reading.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { counted } from "../../../../ground/protocol/wording.ts";
import { binarySize, eventsOf, type Remark, remarksOn, whyNoLines } from "../../../dashboard/diff/file-facts.ts";
import type { DiffReader, ReadFile } from "../../../dashboard/diff/reader.ts";
import { Badge, Notice } from "../parts.tsx";
import { Images, imageType } from "./images.tsx";
import { cards } from "./keys.ts";
import { type Drawing, Lines } from "./lines.tsx";
import { Composer, DraftCard, FindingCard } from "./remarks.tsx";
import { seek } from "./seeking.ts";
import { useWatch } from "./watching.ts";

export function Sizes({ file }: { file: ChangedFile }) {
  const { binary, insertions, deletions } = file;
  if (binary) return <span class="sizes quiet">{binarySize(file)}</span>;
  return (
    <span class="sizes">
      {insertions > 0 && <span class="good">+{insertions}</span>}{" "}
      {deletions > 0 && <span class="bad">−{deletions}</span>}
    </span>
  );
}

interface Props extends Drawing {
  reader: DiffReader;
  file: ReadFile;
}

function Body({ reader, file, split, ...drawing }: Props) {
  const card = (remark: Remark, index: number) => {
    if ("finding" in remark) return <FindingCard key={index} {...remark} />;
    if ("draft" in remark) return <DraftCard key={remark.draft.key} reader={reader} file={file} {...remark} />;
    return <Composer key="composer" reader={reader} {...remark} />;
  };
  const remarks = new Map([...remarksOn(reader, file)].map(([line, all]) => [line, all.map(card)]));
  const { path, old, new: now } = file.file;
  const isImage = imageType(path) !== undefined && !reader.live;
  const why = !isImage && !file.problem && whyNoLines(file.file);
  return (
    <>
      {file.problem && <Notice text={file.problem} tone="bad" />}
      {remarks.get(undefined)}
      {isImage && <Images reader={reader} file={file} />}
      {why && <p class="no-lines">{why}</p>}
      <Lines reader={reader} file={file} remarks={remarks} split={split && !!old && !!now} {...drawing} />
    </>
  );
}

export function FileCard(props: Props) {
  const { reader, file } = props;
  useWatch(file);
  const { path } = file.file;
  const { cursor } = reader;
  const viewed = reader.isViewed(file);
  const isChosen = cursor?.file === file;
  useLayoutEffect(() => {
    if (isChosen && !cursor.line) seek(reader, cards.get(file));
  });
  /** Folding a file from its header, stuck to the top of the window, must not leave the reader far beyond it. */
  const stayHere = (): void => reader.point({ file }, "nearest");
  const unsent = reader.notes.drafts(reader.id).filter((draft) => draft.path === path).length;
  return (
    <div
      class={`card file ${isChosen ? "current" : ""}`}
      tabIndex={-1}
      ref={(element) => void (element && cards.set(file, element))}
    >
      <div class="file-head">
        <h3>
          <button
            type="button"
            class="fold"
            aria-expanded={file.open}
            onClick={() => {
              if (file.open) stayHere();
              void reader.setOpen(file, !file.open);
            }}
          >
            <code>{plain(path)}</code>
          </button>
        </h3>
        {eventsOf(file.file).map((text) => (
          <Badge key={text} text={text} />
        ))}
        {file.marks.length > 0 && <Badge text="needs eyes" tone="warning" />}
        {unsent > 0 && !file.open && <Badge text={counted(unsent, "comment")} tone="warning" />}
        <Sizes file={file.file} />
        {reader.commentable && (
          <button
            type="button"
            class="small"
            aria-label={`Comment on ${plain(path)}`}
            onClick={() => reader.comment({ file })}
          >
            Comment
          </button>
        )}
        <button
          type="button"
          class="small viewed"
          aria-pressed={viewed}
          onClick={() => {
            if (!viewed) stayHere();
            reader.setViewed(file, !viewed);
          }}
        >
          Viewed
        </button>
      </div>
      {file.open && <Body {...props} />}
    </div>
  );
}
