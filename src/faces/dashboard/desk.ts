import type { Report } from "../../ground/protocol/methods/operations.ts";
import type { Task } from "../../ground/protocol/task.ts";
import { SETTLING_MS } from "./action.ts";
import type { Dashboard } from "./dashboard.ts";
import type { DeskNotes } from "./desk-notes.ts";
import { type DeskEntry, type EntryOutcome, groupOf, inserted, undecidedIn } from "./desk-queue.ts";
import { Feed, type Query } from "./feed.ts";
import { Feeds } from "./feeds.ts";
import { type OpenTask, reportQuery, taskQuery } from "./queries.ts";

const MOST_LISTED = 1000;

/** A report, with how many decisions had been answered when it was asked for. */
interface Reading {
  report: Report;
  answered: number;
}

/** A decision that can be taken back. */
export interface Decided {
  task: Task;
  outcome: "accepted" | "rejected";
}

const standingOf = ({ status, reason, notReady }: Task): string => `${status} ${reason} ${notReady?.reason}`;

/**
 * One sitting at the review desk: the queue, the task in hand, and what has been decided. A face draws it, and offers
 * `deskActions`. An entry keeps its place once it is decided, so nothing moves under the reader.
 */
export class Desk {
  readonly notes: DeskNotes;
  entries: DeskEntry[];
  /** The task in hand. There is none before the queue has been read, and once it is cleared. */
  id?: string;
  /** That task as it is on the screen, once it has been read. Every action is bound to this. */
  shown?: OpenTask;
  /** A revision that has come since. It replaces the one on the screen only on `showNewer`. */
  newer?: number;
  /** Oldest first. */
  decided: Decided[];
  /** It settles once the daemon has answered every decision so far. */
  underWay: Promise<void> = Promise.resolve();
  private shownAt = 0;
  private answered = 0;
  private merged?: Reading;
  private settling?: ReturnType<typeof setTimeout>;
  /** By task, from which count of answers on a report knows of what was done to it here. */
  private readonly knownFrom = new Map<string, number>();
  private readonly details: Feeds<OpenTask>;
  private readonly queue: Feed<Reading>;
  private readonly changed: () => void;

  /** It carries on the sitting of an `earlier` desk that has been stopped. */
  constructor(dashboard: Dashboard, notes: DeskNotes, changed: () => void, earlier?: Desk) {
    this.entries = earlier?.entries ?? [];
    this.decided = earlier?.decided ?? [];
    this.details = new Feeds(dashboard, () => this.show());
    this.notes = notes;
    this.changed = changed;
    const { key, read, touchedBy, restMs } = reportQuery({ limit: MOST_LISTED });
    const query: Query<Reading> = {
      ...{ key, touchedBy, restMs },
      read: async (daemon) => ({ answered: this.answered, report: await read(daemon) }),
    };
    this.queue = new Feed(dashboard, query, () => this.mergeQueue());
  }

  get report(): Report | undefined {
    return this.queue.value?.report;
  }

  /** Why the queue or the task in hand could not be read. */
  get problem(): string | undefined {
    return this.queue.problem ?? this.feedOf(this.id)?.problem;
  }

  get entry(): DeskEntry | undefined {
    return this.entryOf(this.id);
  }

  /** The entries that wait for a decision. */
  get open(): DeskEntry[] {
    return this.entries.filter(({ outcome }) => !outcome);
  }

  /** The tasks that one key leads to, as far as they have been read. A face may get their diffs ready. */
  get nearby(): OpenTask[] {
    return this.nearbyIds().flatMap((id) => this.feedOf(id)?.value ?? []);
  }

  /** Whether the task has been on the screen long enough for a key to be meant for it, and not for the one before. */
  get settled(): boolean {
    return this.shown !== undefined && performance.now() - this.shownAt >= SETTLING_MS;
  }

  /** Takes a task in hand, or none. It need not be in the queue. */
  go(id: string | undefined): void {
    if (id === this.id) return;
    this.id = id;
    this.shown = undefined;
    this.follow();
    this.show();
  }

  /** Goes to the entry that is `step` places on, whether or not it has been decided. */
  step(step: number): void {
    const here = this.entries.findIndex(({ task }) => task.id === this.id);
    const next =
      here < 0 ? (step > 0 ? (this.open[0] ?? this.entries[0]) : this.entries.at(-1)) : this.entries[here + step];
    if (next) this.go(next.task.id);
  }

  showNewer(): void {
    this.shown = undefined;
    this.show();
  }

  /**
   * Records what `call` does to a task, or with no outcome that it is open again. The desk shows that at once, and
   * takes it back if the daemon refuses.
   */
  async record<Value>(id: string, outcome: EntryOutcome | undefined, call: () => Promise<Value>): Promise<Value> {
    const before = this.entryOf(id)?.outcome;
    this.knownFrom.set(id, Infinity);
    // Whatever was decided about it before is overtaken, and no longer there to undo.
    this.decided = this.decided.filter(({ task }) => task.id !== id);
    this.setOutcome(id, outcome);
    if (!outcome) this.go(id);
    else if (id === this.id) this.go(this.nextOpen());
    const answer = call();
    this.underWay = Promise.allSettled([this.underWay, answer]).then(() => undefined);
    try {
      return await answer;
    } catch (error) {
      this.setOutcome(id, before);
      if (this.id === undefined) this.go(id);
      throw error;
    } finally {
      this.knownFrom.set(id, ++this.answered);
      this.queue.refresh();
    }
  }

  stop(): void {
    clearTimeout(this.settling);
    this.queue.stop();
    this.details.stop();
  }

  private entryOf(id: string | undefined): DeskEntry | undefined {
    return this.entries.find(({ task }) => task.id === id);
  }

  private setOutcome(id: string, outcome: EntryOutcome | undefined): void {
    this.entries = this.entries.map((entry) => (entry.task.id === id ? { ...entry, outcome } : entry));
    this.changed();
  }

  /** It goes round at the end, to what was passed over. */
  private nextOpen(): string | undefined {
    const here = this.entries.findIndex(({ task }) => task.id === this.id);
    const others = [...this.entries.slice(here + 1), ...this.entries.slice(0, Math.max(here, 0))];
    return others.find(({ outcome }) => !outcome)?.task.id;
  }

  private mergeQueue(): void {
    const reading = this.queue.value;
    if (reading && reading !== this.merged) {
      const isStart = !this.merged || this.entries.length === 0;
      this.merged = reading;
      const undecided = new Map(undecidedIn(reading.report).map((task) => [task.id, task]));
      this.entries = this.entries.flatMap((entry): DeskEntry[] => {
        const { id } = entry.task;
        const task = undecided.get(id);
        const isOutdated = reading.answered < (this.knownFrom.get(id) ?? 0);
        // One that was dealt with, and has come back as something else, joins that group.
        if (task && entry.outcome && !isOutdated && groupOf(task) !== entry.group) return [];
        undecided.delete(id);
        if (isOutdated) return [entry];
        return [task ? { task, group: entry.group } : { ...entry, outcome: entry.outcome ?? "elsewhere" }];
      });
      for (const task of undecided.values()) this.entries = inserted(this.entries, { task, group: groupOf(task) });
      const landed = reading.report.finished.filter(({ task }) => task.notReady?.reason === "landed");
      const isOver = ({ task: { id, revision } }: Decided): boolean =>
        landed.some((item) => item.task.id === id) ||
        this.open.some(({ task }) => task.id === id && task.revision?.number !== revision?.number);
      this.decided = this.decided.filter((one) => !isOver(one));
      if (isStart && this.id === undefined) this.go(this.open[0]?.task.id);
      this.follow();
    }
    this.changed();
  }

  private nearbyIds(): string[] {
    const here = this.entries.findIndex(({ task }) => task.id === this.id);
    const beside = [this.entries[here + 1], this.entries[here - 1]].map((entry) => entry?.task.id);
    return [this.nextOpen(), ...beside].filter((id) => id !== undefined);
  }

  private feedOf(id: string | undefined): Feed<OpenTask> | undefined {
    return id === undefined ? undefined : this.details.of(taskQuery(id));
  }

  private follow(): void {
    this.details.keep([this.id ?? [], this.nearbyIds()].flat().map((id) => taskQuery(id)));
  }

  private show(): void {
    const { shown } = this;
    const task = this.feedOf(this.id)?.value;
    // A prefix of an id stands for the task.
    if (task && task.id !== this.id) {
      this.go(task.id);
      return;
    }
    const number = task?.revision?.number;
    this.newer = shown?.revision && shown.revision.number !== number ? number : undefined;
    if (task && this.newer === undefined) {
      if (!shown || standingOf(shown) !== standingOf(task)) this.startSettling();
      this.shown = task;
      if (number !== undefined) this.notes.saw(task.id, number);
    }
    this.changed();
  }

  private startSettling(): void {
    this.shownAt = performance.now();
    clearTimeout(this.settling);
    // A timer may fire a little before its time.
    this.settling = setTimeout(this.changed, SETTLING_MS + 5);
  }
}
