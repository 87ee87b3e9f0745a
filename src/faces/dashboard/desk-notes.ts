import type { ChangedFile, LineComment } from "../../ground/protocol/methods/reading.ts";

/** Where notes are kept. A browser's `localStorage` is one. */
export interface NoteStore {
  getItem(key: string): string | null;
  setItem(key: string, value: string): void;
}

export interface UnsentComment extends LineComment {
  key: string;
}

interface TaskNotes {
  drafts?: UnsentComment[];
  /** By path, the content that was marked as viewed. */
  viewed?: Record<string, string>;
  /** The newest revision that has been on the screen, and the one before it that was. */
  seen?: number;
  seenBefore?: number;
  /** The revision that was last sent back from here. */
  sentBack?: number;
  at?: number;
}

export const NOTES_KEY = "colibri.desk";
/** Notes on a task go after this long, unless they hold a comment that was never sent. */
const KEPT_MS = 14 * 86_400_000;

const contentOf = (file: ChangedFile): string => `${file.new?.mode} ${file.new?.blob.slice(0, 16)}`;

/**
 * What a reader has noted and not yet sent: comments, viewed marks, and how far they have read. Each change starts
 * from what is stored, so two tabs lose nothing of each other's.
 */
export class DeskNotes {
  private readonly store: NoteStore;
  private readonly listeners = new Set<() => void>();
  private parsed: { text: string | null; all: Record<string, TaskNotes> } = { text: null, all: {} };

  constructor(store: NoteStore) {
    this.store = store;
  }

  /** Gives the function that stops listening. */
  listen(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** A task's comments that wait to be sent, oldest first. */
  drafts(id: string): UnsentComment[] {
    return this.of(id).drafts ?? [];
  }

  /** Adds a comment, or rewrites the one with this key. Gives its key. One with no text is dropped. */
  write(id: string, comment: LineComment, key: string = `${Date.now()}-${Math.random()}`): string {
    const drafts = this.drafts(id);
    const place = drafts.findIndex((draft) => draft.key === key);
    const written = comment.text.trim() === "" ? [] : [{ ...comment, key }];
    this.update(id, { drafts: place < 0 ? [...drafts, ...written] : drafts.toSpliced(place, 1, ...written) });
    return key;
  }

  drop(id: string, keys: string[]): void {
    this.update(id, { drafts: this.drafts(id).filter(({ key }) => !keys.includes(key)) });
  }

  /** Comments that were written or rewritten while these were on their way stay. */
  sent(id: string, drafts: UnsentComment[], revision?: number): void {
    const isSent = ({ key, text }: UnsentComment): boolean =>
      drafts.some((draft) => draft.key === key && draft.text === text);
    this.update(id, { drafts: this.drafts(id).filter((draft) => !isSent(draft)), sentBack: revision });
  }

  /** A mark holds until the file changes again. */
  isViewed(id: string, file: ChangedFile): boolean {
    return this.of(id).viewed?.[file.path] === contentOf(file);
  }

  setViewed(id: string, file: ChangedFile, viewed: boolean): void {
    this.update(id, { viewed: { ...this.of(id).viewed, [file.path]: viewed ? contentOf(file) : "" } });
  }

  saw(id: string, revision: number): void {
    const { seen } = this.of(id);
    if (revision > (seen ?? 0)) this.update(id, { seen: revision, seenBefore: seen });
  }

  /** The last revision before this one that was on the screen, and whether it was then sent back from here. */
  lastSeen(id: string, revision: number): { revision: number; sentBack: boolean } | undefined {
    const { seen, seenBefore, sentBack } = this.of(id);
    if (sentBack !== undefined && sentBack < revision) return { revision: sentBack, sentBack: true };
    const last = [seen, seenBefore].find((one) => one !== undefined && one < revision);
    return last === undefined ? undefined : { revision: last, sentBack: false };
  }

  private all(): Record<string, TaskNotes> {
    const text = this.store.getItem(NOTES_KEY);
    if (text !== this.parsed.text) this.parsed = { text, all: JSON.parse(text ?? "{}") };
    return this.parsed.all;
  }

  private of(id: string): TaskNotes {
    return this.all()[id] ?? {};
  }

  private update(id: string, change: TaskNotes): void {
    const now = Date.now();
    const kept = Object.entries(this.all()).filter(([, { drafts, at = 0 }]) => drafts?.length || now - at < KEPT_MS);
    const all = { ...Object.fromEntries(kept), [id]: { ...this.of(id), ...change, at: now } };
    const text = JSON.stringify(all);
    this.store.setItem(NOTES_KEY, text);
    this.parsed = { text, all };
    for (const listener of this.listeners) listener();
  }
}
