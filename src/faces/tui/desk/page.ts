import { clipEnd } from "../../../ground/protocol/clip.ts";
import { placeOf } from "../../../ground/protocol/comment-wording.ts";
import type { Result } from "../../../ground/protocol/methods.ts";
import { plain } from "../../../ground/protocol/plain-text.ts";
import { counted } from "../../../ground/protocol/wording.ts";
import { dim, yellow } from "../../cli/output.ts";
import type { Action } from "../../dashboard/action.ts";
import { hasAgent } from "../../dashboard/actions.ts";
import { toChange, toggleViewed, toMark } from "../../dashboard/diff/moving.ts";
import { type Cursor, DiffReader } from "../../dashboard/diff/reader.ts";
import { spanOfLines } from "../../dashboard/diff-lines.ts";
import { comparedIn, filesQuery } from "../../dashboard/diff-query.ts";
import type { Query } from "../../dashboard/feed.ts";
import type { Feeds } from "../../dashboard/feeds.ts";
import type { OpenTask } from "../../dashboard/queries.ts";
import { DIFF_CUT, NO_DIFF } from "../../dashboard/wording.ts";
import type { AppShell } from "../screen.ts";
import { wrap } from "../text.ts";
import { DiffRows } from "./diff.ts";
import { fileLine, type PageRow, remarkRows, textRows } from "./file-rows.ts";
import { Picker } from "./picker.ts";
import { Viewport } from "./viewport.ts";

type Files = Result<"task.files">;

const LINES_REVEALED = 20;

interface Layout {
  width: number;
  split?: boolean;
  /** What comes before the diff. */
  above?: string[];
  /** Tasks that one key leads to, whose diffs are got ready. */
  nearby?: OpenTask[];
}

/** A task's diff as a page, with the keys for reading it. */
export class DiffPage {
  readonly viewport = new Viewport();
  private readonly shell: AppShell;
  private readonly feeds: Feeds<Files>;
  private diff?: DiffRows;
  private onlyNew?: boolean;

  constructor(shell: AppShell, feeds: Feeds<Files>) {
    this.shell = shell;
    this.feeds = feeds;
  }

  update(task: OpenTask, { width, split = false, above = [], nearby = [] }: Layout): void {
    const queriesFor = (one: OpenTask, onlyNew?: boolean): Query<Files>[] =>
      one.repo === undefined ? [] : [filesQuery(one, comparedIn(this.shell.notes, one, onlyNew))];
    const [own] = queriesFor(task, this.onlyNew);
    this.feeds.keep([...(own ? [own] : []), ...nearby.flatMap((one) => queriesFor(one))]);
    this.viewport.take(textRows(above).concat(own ? this.diffRows(task, own, width, split) : []));
    const reader = this.diff?.reader;
    if (!reader?.cursor || !reader.seeking) return;
    this.viewport.seek(reader.cursor, reader.seeking);
    reader.seeking = undefined;
  }

  /** The file that the top of the screen is in, once its own header has scrolled away. */
  get fileInView(): string | undefined {
    const { file, line, gap } = this.viewport.first ?? {};
    return (line ?? gap) && file && plain(file.file.path);
  }

  press(key: string): boolean {
    const reader = this.diff?.reader;
    const act = reader && this.cursor && this.diffKeys(reader, this.cursor)[key];
    if (act) act();
    else if (key === "i") this.onlyNew = reader?.compared.since === undefined;
    else return this.viewport.press(key);
    return true;
  }

  /** Writes a comment on the lines under the cursor, or rewrites the one that is there. */
  commentAction(): Action | undefined {
    const reader = this.diff?.reader;
    const { draft } = this.viewport.row ?? {};
    const { file, line } = this.cursor ?? {};
    const lines = file && line && spanOfLines(file.rows, line, this.viewport.anchor);
    const fresh = reader?.commentable && file && { ...reader.compared, path: file.file.path, ...lines };
    const comment = draft ?? (fresh && { ...fresh, key: undefined, text: "" });
    if (!reader || !comment) return undefined;
    const { key, text: initial, ...place } = comment;
    const advice = draft ? "Leave it empty to delete it." : "It goes to the agent when you send the task back.";
    const note = line ? `> ${clipEnd(line.text.trim(), 200)}\n${advice}` : advice;
    const fields = [{ name: "text", label: "Comment", long: true, initial, required: !draft }];
    return {
      key: "a",
      label: draft ? "Edit comment" : "Comment",
      on: `${reader.id} ${key ?? placeOf(place)}`,
      form: { title: `Comment on ${placeOf(place)}`, note, verb: "Keep", fields },
      run: async (_, { text = "" }) => {
        reader.notes.write(reader.id, { ...place, text }, key);
        this.viewport.anchor = undefined;
        return { text: `${counted(reader.notes.drafts(reader.id).length, "comment")} to send.`, tone: "quiet" };
      },
    };
  }

  private get cursor(): Cursor | undefined {
    const { file = this.diff?.reader.files[0], line } = this.viewport.row ?? {};
    return file && { file, line };
  }

  private diffKeys(reader: DiffReader, cursor: Cursor): Record<string, (() => void) | undefined> {
    const { files } = reader;
    const { file } = cursor;
    const { file: within, gap, line } = this.viewport.row ?? {};
    const toFile = (step: number) => (): void =>
      reader.point({ file: (within && files[files.indexOf(file) + step]) ?? file }, "start");
    const fold = (): void => {
      void reader.setOpen(file, !file.open);
      reader.point({ file }, "nearest");
    };
    const toMarked = (step: 1 | -1) => (): void => {
      if (files.some(({ marks }) => marks.length > 0)) toMark(reader, files, cursor, step);
      else this.shell.say({ text: "No line is marked as needing your eyes.", tone: "quiet" });
    };
    // The lines next to a change matter most, so a gap opens from that end.
    const [from, to] =
      gap?.last === undefined ? [undefined, (gap?.first ?? 0) + LINES_REVEALED - 1] : [gap.last - LINES_REVEALED + 1];
    const listed = (width: number): string[] => files.map((one) => fileLine(reader, one, width));
    const pick = (index: number): void => reader.point({ file: files[index] ?? file }, "start");
    return {
      J: toFile(1),
      K: toFile(-1),
      e: toMarked(1),
      E: toMarked(-1),
      "]": () => toChange(reader, files, cursor, 1),
      "[": () => toChange(reader, files, cursor, -1),
      v: () => toggleViewed(reader, files, cursor),
      o: fold,
      enter: gap ? () => void reader.reveal(file, gap, from, to) : within && !line ? fold : undefined,
      f: () => this.shell.push(new Picker(this.shell, "Files", listed, files.indexOf(file), pick)),
    };
  }

  private diffRows(task: OpenTask, query: Query<Files>, width: number, split: boolean): PageRow[] {
    const { last, revision, since } = comparedIn(this.shell.notes, task, this.onlyNew);
    const { value, problem } = this.feeds.of(query) ?? {};
    const { compared } = this.diff?.reader ?? {};
    if (!this.diff || compared?.revision !== revision || compared?.since !== since)
      this.diff = new DiffRows(
        new DiffReader(this.shell.dashboard, this.shell.notes, task.id, { revision, since }),
        this.shell.redraw,
      );
    const said = (text: string | false, colour = dim): PageRow[] => textRows(text ? wrap(text, width).map(colour) : []);
    if (!value) return said(problem ?? "Loading…");
    this.diff.reader.commentable = hasAgent(task) && !value.live;
    const findings = (revision !== undefined && task.revision?.review?.findings) || [];
    const rows = this.diff.of(value, findings, width, split);
    const none = since ? "Nothing has changed." : revision === undefined ? NO_DIFF : "It changed no file.";
    return [
      ...said(since !== undefined && `Only what has changed since revision ${since}. For the whole change: i`, yellow),
      ...said(since === undefined && last !== undefined && `For only what has changed since revision ${last}: i`),
      ...said(value.files.length === 0 && none),
      ...said(value.truncated && DIFF_CUT, yellow),
      ...this.diff.reader.strays.flatMap((draft) => remarkRows({ draft }, {}, width)),
    ].concat(rows);
  }
}
