import type { Calls } from "../../../ground/client/client.ts";
import { lacksPatch, namesOf } from "../../../ground/protocol/diff.ts";
import { ColibriError, messageOf } from "../../../ground/protocol/errors.ts";
import type { Mark } from "../../../ground/protocol/evidence.ts";
import type { ChangedFile, Compared, LineComment, Side } from "../../../ground/protocol/methods/reading.ts";
import type { Result } from "../../../ground/protocol/methods.ts";
import type { Finding } from "../../../ground/protocol/review.ts";
import type { Dashboard } from "../dashboard.ts";
import type { DeskNotes, UnsentComment } from "../desk-notes.ts";
import { type DiffLine, type DiffRow, type Gap, opened, rowsOf, spanOfLines } from "../diff-lines.ts";
import { Colours } from "./colours.ts";

/** Something that a face draws, and that tells it when to draw it again. */
export class Watched {
  readonly watchers = new Set<() => void>();

  changed(): void {
    for (const watcher of this.watchers) watcher();
  }
}

const keyOf = ({ path, old, new: now }: ChangedFile): string => `${path}\0${old?.blob} ${now?.blob} ${now?.mode}`;

/** Two readers of one answer have the same lines, and so share what has been worked out about them. */
const patches = new WeakMap<ChangedFile, DiffRow[]>();

/** One file of a diff, as far as it has been opened. */
export class ReadFile extends Watched {
  file: ChangedFile;
  open: boolean;
  marks: Mark[] = [];
  problem?: string;
  /** The same for as long as the file's change is. */
  readonly key: string;
  readonly colours: Colours;
  private parsed?: DiffRow[];

  constructor(file: ChangedFile, open: boolean) {
    super();
    this.file = file;
    this.open = open;
    this.key = keyOf(file);
    this.colours = new Colours(file.path);
  }

  get rows(): DiffRow[] {
    if (!this.parsed && this.file.patch !== undefined) {
      this.parsed = patches.get(this.file) ?? rowsOf(this.file);
      patches.set(this.file, this.parsed);
    }
    return this.parsed ?? [];
  }

  replace(gap: Gap, rows: DiffRow[]): void {
    this.parsed = this.rows.flatMap((row) => (row === gap ? rows : [row]));
  }
}

/** Where the keys act: on a file, or on its lines from `anchor` to `line`. */
export interface Cursor {
  file: ReadFile;
  line?: DiffLine;
  anchor?: DiffLine;
}

/** Where on the screen a cursor that has moved is to come to rest. */
export type Seeking = "start" | "center" | "nearest";

export type CommentPlace = Omit<LineComment, "text">;

/** How much of a long diff is fetched unasked. */
const REST = { pages: 20, files: 150 };

/** One diff that is being read. A change to a file draws only that file again. */
export class DiffReader extends Watched {
  readonly id: string;
  readonly compared: Compared;
  readonly notes: DeskNotes;
  files: ReadFile[] = [];
  findings: Finding[] = [];
  /** It is of a running agent's workspace, whose lines do not stay in their places. */
  live = false;
  commentable = false;
  cursor?: Cursor;
  /** The cursor has moved, and is still to be scrolled to. */
  seeking?: Seeking;
  /** The comment that is being written. It has a key once it has text. */
  writing?: { file: ReadFile; place: CommentPlace; key?: string };
  private readonly dashboard: Dashboard;
  private asking: Promise<unknown> = Promise.resolve();
  private readonly contents = new Map<string, Promise<string>>();

  constructor(dashboard: Dashboard, notes: DeskNotes, id: string, compared: Compared) {
    super();
    this.dashboard = dashboard;
    this.notes = notes;
    this.id = id;
    this.compared = compared;
  }

  /** Takes a newer answer. A file that has not changed stays as it was opened. */
  take({ files, marks, live }: Result<"task.files">, startOpen: boolean): void {
    const before = new Map(this.files.map((one) => [one.key, one]));
    const marked = Map.groupBy(marks?.marks ?? [], ({ path }) => path);
    this.live = live;
    this.files = files.map((file) => {
      const wanted = startOpen && !file.folded && !this.notes.isViewed(this.id, file);
      const one = before.get(keyOf(file)) ?? new ReadFile(file, wanted);
      one.marks = marked.get(file.path) ?? [];
      return one;
    });
    void this.fetchRest();
  }

  isViewed({ file }: ReadFile): boolean {
    return this.notes.isViewed(this.id, file);
  }

  setViewed(one: ReadFile, viewed: boolean): void {
    this.notes.setViewed(this.id, one.file, viewed);
    void this.setOpen(one, !viewed);
    this.changed();
  }

  /** A folded file's patch is fetched when it is first opened. */
  async setOpen(one: ReadFile, open: boolean): Promise<void> {
    one.open = open;
    one.changed();
    if (!open || !lacksPatch(one.file)) return;
    await this.attempt(one, async () => {
      await this.fetch([one]);
      if (lacksPatch(one.file)) throw new Error("It is too large to show. Use git on the task's branch.");
    });
  }

  /** Shows the lines of a gap that lie between `from` and `to`. */
  reveal(one: ReadFile, gap: Gap, from?: number, to?: number): Promise<void> {
    return this.attempt(one, async () => {
      const bytes = Uint8Array.from(atob(await this.content(one, "new")), (byte) => byte.charCodeAt(0));
      one.replace(gap, opened(gap, new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes), from, to));
    });
  }

  /** One side of a file, in Base64. */
  async content({ file }: ReadFile, side: Side): Promise<string> {
    const wanted = file[side]?.blob ?? "";
    const read = async (): Promise<string> => {
      const { blob, base64 } = await this.daemon.call("task.file", {
        id: this.id,
        ...this.compared,
        path: file.path,
        side,
      });
      if (blob !== wanted) throw new ColibriError("CONFLICT", "The file has changed since this diff was read.");
      return base64;
    };
    const content = this.contents.get(wanted) ?? this.inTurn(read);
    this.contents.set(wanted, content);
    content.catch(() => this.contents.delete(wanted));
    return content;
  }

  point(cursor: Cursor | undefined, seeking?: Seeking): void {
    const before = this.cursor;
    this.cursor = cursor;
    this.seeking = seeking;
    before?.file.changed();
    cursor?.file.changed();
    this.changed();
  }

  /** Goes to a place, and opens whatever hides it. */
  async show({ path, line, side = "new" }: CommentPlace): Promise<void> {
    const file = this.files.find((one) => one.file.path === path);
    if (!file) return;
    await this.setOpen(file, true);
    const gap = file.rows.find(
      (row) => row.kind === "gap" && side === "new" && !!line && row.first <= line && line <= (row.last ?? Infinity),
    );
    if (gap?.kind === "gap" && line) await this.reveal(file, gap, line - 3, line + 3);
    const found = file.rows.find((row) => isAt(row, side, line));
    this.point({ file, line: found?.kind === "gap" ? undefined : found }, found ? "center" : "start");
  }

  /** Starts a comment on the lines under a cursor, or on its whole file. */
  comment({ file, line, anchor }: Cursor): void {
    const lines = line && spanOfLines(file.rows, line, anchor);
    this.write({ file, place: { ...this.compared, path: file.file.path, ...lines } });
  }

  write(writing: DiffReader["writing"]): void {
    const before = this.writing;
    this.writing = this.commentable ? writing : undefined;
    before?.file.changed();
    this.changed();
    if (this.writing) void this.setOpen(this.writing.file, true);
  }

  /** The comments on files that this diff does not have. They are sent with the rest, so a face must show them. */
  get strays(): UnsentComment[] {
    return this.notes.drafts(this.id).filter(({ path }) => !this.files.some(({ file }) => file.path === path));
  }

  /** Whether a comment's line numbers are those of this diff. */
  places({ revision, since, side }: UnsentComment): boolean {
    return revision === this.compared.revision && (side !== "old" || since === this.compared.since);
  }

  private get daemon(): Calls {
    const { client } = this.dashboard;
    if (!client) throw new ColibriError("DISCONNECTED", "The daemon is not connected.");
    return client;
  }

  /** Large answers are asked for one at a time, since a connection with too much waiting is closed. */
  private inTurn<Value>(ask: () => Promise<Value>): Promise<Value> {
    const answer = this.asking.then(ask);
    this.asking = answer.catch(() => {});
    return answer;
  }

  /** Gives as many of these files their patches as one answer holds. */
  private async fetch(wanted: ReadFile[]): Promise<void> {
    const paths = wanted.flatMap(({ file }) => namesOf(file));
    const { files } = await this.inTurn(() => this.daemon.call("task.files", { id: this.id, ...this.compared, paths }));
    const answered = new Map(files.map((file) => [keyOf(file), file.patch]));
    for (const one of wanted.filter(({ file }) => lacksPatch(file))) {
      one.file = { ...one.file, patch: answered.get(one.key) };
      one.changed();
    }
  }

  /** Fetches what the first answer had no room for. What does not come is folded, and fetched when it is opened. */
  private async fetchRest(): Promise<void> {
    const { files } = this;
    const missing = (): ReadFile[] => files.filter(({ file }) => !file.folded && lacksPatch(file));
    for (let page = 0, left = missing(); page < REST.pages && left.length > 0; page++) {
      await this.fetch(left.slice(0, REST.files)).catch(() => {});
      // A newer answer fetches its own rest.
      if (files !== this.files) return;
      const before = left.length;
      left = missing();
      if (left.length === before) break;
    }
    for (const one of missing()) {
      one.open = false;
      one.changed();
    }
  }

  private async attempt(one: ReadFile, work: () => Promise<void>): Promise<void> {
    one.problem = await work().then(() => undefined, messageOf);
    one.changed();
  }
}

/** Whether a row is this line of that side. */
export const isAt = (row: DiffRow, side: Side, line?: number): boolean =>
  row.kind !== "gap" && row.kind !== (side === "old" ? "added" : "removed") && row[side] === line;
