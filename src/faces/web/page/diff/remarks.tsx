// What people and reviewers have said about a place in a diff.
import { useLayoutEffect, useRef } from "preact/hooks";
import { placeOf } from "../../../../ground/protocol/comment-wording.ts";
import { plain, plainLines } from "../../../../ground/protocol/plain-text.ts";
import type { Finding, FindingTest } from "../../../../ground/protocol/review.ts";
import type { UnsentComment } from "../../../dashboard/desk-notes.ts";
import type { CommentPlace, DiffReader, ReadFile } from "../../../dashboard/diff/reader.ts";
import type { Phrase } from "../../../dashboard/wording.ts";
import { Badge, Text } from "../parts.tsx";
import { useNotes } from "./watching.ts";

const LONGEST_COMMENT = 10_000;

const TEST_RESULTS: Record<FindingTest["result"], Phrase> = {
  fails: { text: "shown by a failing test", tone: "bad" },
  passes: { text: "its test passes", tone: "quiet" },
  not_run: { text: "its test was not run", tone: "quiet" },
};

/** `show` goes to its place in the diff. */
export function FindingCard({ finding, show }: { finding: Finding; show?(place: CommentPlace): void }) {
  const { path, line, endLine, blocking, text, test } = finding;
  const place = path === undefined ? undefined : { path, line, endLine };
  return (
    <div class={`note finding ${blocking ? "objects" : ""}`}>
      <div class="note-head">
        <Badge text={blocking ? "Reviewer objects" : "Reviewer notes"} tone={blocking ? "bad" : "busy"} />
        {place && <PlaceLink place={place} show={show} />}
        {test && <Badge {...TEST_RESULTS[test.result]} />}
      </div>
      <Text text={text} />
      {test && (
        <details>
          <summary>{plain(test.path)}</summary>
          <pre>{plainLines([test.detail, test.patch].filter(Boolean).join("\n\n"))}</pre>
        </details>
      )}
    </div>
  );
}

const PlaceLink = ({ place, show }: { place: CommentPlace; show?(place: CommentPlace): void }) =>
  show ? (
    <button type="button" class="link place" onClick={() => show(place)}>
      {plain(placeOf(place))}
    </button>
  ) : (
    <span class="place">{plain(placeOf(place))}</span>
  );

export function DraftCard({ reader, file, draft }: { reader: DiffReader; file?: ReadFile; draft: UnsentComment }) {
  const { key, text, ...place } = draft;
  const drop = (): void => {
    reader.notes.drop(reader.id, [key]);
    file?.changed();
  };
  return (
    <div class="note draft">
      <div class="note-head">
        <Badge text="Not sent yet" tone="warning" />
        <PlaceLink place={place} />
        {draft.revision && draft.revision !== reader.compared.revision && (
          <span class="meta">in revision {draft.revision}</span>
        )}
        <span class="note-tools">
          {file && (
            <button type="button" class="link" onClick={() => reader.write({ file, place, key })}>
              Edit
            </button>
          )}
          <button type="button" class="link" onClick={drop}>
            Delete
          </button>
        </span>
      </div>
      <Text text={text} />
    </div>
  );
}

/** Each key that is typed is stored, so no way of leaving loses the comment. */
export function Composer({ reader, writing }: { reader: DiffReader; writing: NonNullable<DiffReader["writing"]> }) {
  const { id, notes } = reader;
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (!field.current) return;
    field.current.value = notes.drafts(id).find(({ key }) => key === writing.key)?.text ?? "";
    field.current.focus();
  }, [id, notes, writing]);
  const store = (text: string): void => {
    writing.key = notes.write(id, { ...writing.place, text: text.toWellFormed().replaceAll("\0", "") }, writing.key);
  };
  const close = (): void => reader.write(undefined);
  const isStored = useNotes()
    .drafts(id)
    .some(({ key }) => key === writing.key);
  useLayoutEffect(() => {
    // It has been sent, or deleted in another tab.
    if (!isStored && field.current?.value.trim()) close();
  }, [isStored]);
  return (
    <div class="note composer">
      <label>
        <span class="place">Comment on {plain(placeOf(writing.place))}</span>
        <textarea
          ref={field}
          rows={3}
          maxLength={LONGEST_COMMENT}
          onInput={(event) => store(event.currentTarget.value)}
          onKeyDown={({ key, ctrlKey, metaKey, isComposing }) => {
            if (!isComposing && (key === "Escape" || (key === "Enter" && (ctrlKey || metaKey)))) close();
          }}
        />
      </label>
      <div class="buttons">
        <span class="meta">It goes to the agent when you send the task back.</span>
        <button
          type="button"
          onClick={() => {
            store("");
            close();
          }}
        >
          Discard
        </button>
        <button type="button" class="primary" onClick={close}>
          Done
        </button>
      </div>
    </div>
  );
}
