import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Compared } from "../../../../ground/protocol/methods/reading.ts";
import type { Result } from "../../../../ground/protocol/methods.ts";
import type { Finding } from "../../../../ground/protocol/review.ts";
import { counted } from "../../../../ground/protocol/wording.ts";
import { DeskNotes, NOTES_KEY } from "../../../dashboard/desk-notes.ts";
import { DiffReader } from "../../../dashboard/diff/reader.ts";
import { useSession, useShortcuts } from "../hooks.ts";
import { Choice, Notice } from "../parts.tsx";
import { FileList } from "./file-list.tsx";
import { Files } from "./files.tsx";
import { diffKeys } from "./keys.ts";
import { DraftCard } from "./remarks.tsx";
import { isNarrow, notes, useNotes, usePreference, useWatch } from "./watching.ts";

/** On a phone, the files of a diff with more changed lines than this start folded. */
const MOST_OPEN_ON_A_PHONE = 300;
const ROOM_FOR_LIST_PX = 1500;

const NO_FINDINGS: Finding[] = [];

const lengthOf = ({ files }: Result<"task.files">): number =>
  files.reduce((sum, { insertions, deletions, folded }) => sum + (folded ? 0 : insertions + deletions), 0);

/** The reader of one diff, which follows each newer answer. It has no files until there is one. */
export function useReader(
  id: string,
  compared: Compared,
  answer: Result<"task.files"> | undefined,
  { commentable = false, findings = NO_FINDINGS }: { commentable?: boolean; findings?: Finding[] } = {},
): DiffReader {
  const { dashboard } = useSession();
  const { revision, since } = compared;
  const reader = useMemo(
    () => new DiffReader(dashboard, notes, id, { revision, since }),
    [dashboard, id, revision, since],
  );
  useMemo(() => {
    reader.findings = findings;
    reader.commentable = commentable && !answer?.live;
    if (answer) reader.take(answer, !isNarrow() || lengthOf(answer) <= MOST_OPEN_ON_A_PHONE);
  }, [reader, answer, commentable, JSON.stringify(findings)]);
  return reader;
}

export function Strays({ reader }: { reader: DiffReader }) {
  useNotes();
  return reader.strays.map((draft) => <DraftCard key={draft.key} reader={reader} draft={draft} />);
}

/** Draws the files again whose comments another tab has changed, so that this one sends nothing that it does not show. */
function useOtherTabs(reader: DiffReader): void {
  useLayoutEffect(() => {
    const follow = ({ key, oldValue }: StorageEvent): void => {
      if (key !== NOTES_KEY) return;
      const before = new DeskNotes({ getItem: () => oldValue, setItem() {} });
      const paths = new Set([before, notes].flatMap((one) => one.drafts(reader.id)).map(({ path }) => path));
      for (const one of reader.files) if (paths.has(one.file.path)) one.changed();
    };
    addEventListener("storage", follow);
    return () => removeEventListener("storage", follow);
  }, [reader]);
}

/** Tells the style sheet how much the page's banners cover, so that what sticks to the top goes beneath them. */
export function useBannerHeight(): void {
  useLayoutEffect(() => {
    const sizes = new ResizeObserver(([entry]) =>
      document.documentElement.style.setProperty("--banners", `${entry?.contentRect.height ?? 0}px`),
    );
    for (const banners of document.getElementsByClassName("banners")) sizes.observe(banners);
    return () => sizes.disconnect();
  }, []);
}

/** A diff with its list of files, its tools and its keys. `tools` go in its bar. */
export function DiffView({
  reader,
  truncated,
  tools,
}: {
  reader: DiffReader;
  truncated: boolean;
  tools?: ComponentChildren;
}) {
  useWatch(reader);
  useOtherTabs(reader);
  const [prefersSplit, setSplit] = usePreference("split", false);
  const [listed, setListed] = usePreference("files", innerWidth >= ROOM_FOR_LIST_PX);
  const [filter, setFilter] = useState("");
  const all = reader.files;
  const wanted = listed ? filter.trim().toLowerCase() : "";
  const files = useMemo(() => all.filter(({ file }) => file.path.toLowerCase().includes(wanted)), [all, wanted]);
  const keys = diffKeys(reader, files);
  const searching = useRef(false);
  const root = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    if (searching.current) root.current?.querySelector("input")?.focus();
    searching.current = false;
  });
  const search = (): void => {
    searching.current = true;
    setListed(true);
  };
  useShortcuts({ ...keys, s: () => setSplit(!prefersSplit), f: () => (listed ? setListed(false) : search()) });

  const marks = all.reduce((sum, file) => sum + file.marks.length, 0);
  const viewed = all.filter((file) => reader.isViewed(file)).length;
  return (
    <section class="diff" aria-label="Changes" ref={root}>
      <h2 class="unseen">Changes</h2>
      <div class="diff-bar">
        <button type="button" aria-expanded={listed} onClick={() => setListed(!listed)}>
          {counted(all.length, "file")}
        </button>
        <span class="meta">{viewed} viewed</span>
        {marks > 0 && (
          <button type="button" class="to-eyes" aria-keyshortcuts="e" onClick={() => keys.e?.()}>
            {counted(marks, "place")} for your eyes
          </button>
        )}
        <span class="diff-tools">
          {tools}
          {!isNarrow() && (
            <Choice
              label="Layout"
              options={[
                [false, "Inline"],
                [true, "Side by side"],
              ]}
              value={prefersSplit}
              choose={setSplit}
            />
          )}
        </span>
      </div>
      {truncated && <Notice text="Not every file is listed. Use git on the task's branch." />}
      <Strays reader={reader} />
      <div class="diff-body">
        {listed && <FileList {...{ reader, files, filter, setFilter }} />}
        <Files reader={reader} files={files} split={prefersSplit && !isNarrow()} />
      </div>
    </section>
  );
}
