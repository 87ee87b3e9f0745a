import type { Report } from "../../ground/protocol/methods/operations.ts";
import type { Task } from "../../ground/protocol/task.ts";
import { SETTLING_MS } from "./action.ts";
import type { Dashboard } from "./dashboard.ts";
import type { DeskNotes } from "./desk-notes.ts";
import { type DeskEntry, groupOf, inserted, type Outcome, undecidedIn } from "./desk-queue.ts";
import { Feed, type Query } from "./feed.ts";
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

/**
 * One sitting at the review desk: the queue, the task in hand, and what has been decided. A face draws it, and offers
 * `deskActions`. An entry keeps its place for the whole sitting, so nothing moves under the reader.
 */
export class Desk {
  readonly notes: DeskNotes;
  entries: DeskEntry[] = [];
  /** The task in hand. There is none before the queue has been read, and once it is cleared. */
  id?: string;
  /** That task as it is on the screen, once it has been read. Every action is bound to this. */
  shown?: OpenTask;
  /** A revision that has come since. It replaces the one on the screen only on `showNewer`. */
  newer?: number;
  /** Oldest first. */
  readonly decided: Decided[] = [];
  /** It settles once the daemon has answered every decision so far. */
  underWay: Promise<void> = Promise.resolve();
  private shownAt = 0;
  private answered = 0;
  private merged?: Reading;
  private settling?: ReturnType<typeof setTimeout>;
  /** By task, from which count of answers on a report knows of what was done to it here. */
  private readonly knownFrom = new Map<string, number>();
  private readonly details = new Map<string, Feed<OpenTask>>();
  private readonly queue: Feed<Reading>;
  private readonly dashboard: Dashboard;
  private readonly changed: () => void;

  constructor(dashboard: Dashboard, notes: DeskNotes, changed: () => void) {
    this.dashboard = dashboard;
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
    return this.queue.problem ?? this.details.get(this.id ?? "")?.problem;
  }

  get entry(): DeskEntry | undefined {
    return this.entryOf(this.id);
  }

  /** The entries that wait for a decision. */
  get open(): DeskEntry[] {
    return this.entries.filter(({ outcome }) => !outcome);
  }

  /** The task that a decision would move on to, once it has been read. A face may get its diff ready. */
  get upcoming(): OpenTask | undefined {
    return this.details.get(this.nextOpen() ?? "")?.value;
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
  async record<Value>(id: string, outcome: Outcome | undefined, call: () => Promise<Value>): Promise<Value> {
    const before = this.entryOf(id)?.outcome;
    this.knownFrom.set(id, Infinity);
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
    for (const feed of [this.queue, ...this.details.values()]) feed.stop();
  }

  private entryOf(id: string | undefined): DeskEntry | undefined {
    return this.entries.find(({ task }) => task.id === id);
  }

  private setOutcome(id: string, outcome: Outcome | undefined): void {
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
      this.merged = reading;
      const wasEmpty = this.entries.length === 0;
      const undecided = new Map(undecidedIn(reading.report).map((task) => [task.id, task]));
      this.entries = this.entries.map((entry) => {
        const task = undecided.get(entry.task.id);
        undecided.delete(entry.task.id);
        if (reading.answered < (this.knownFrom.get(entry.task.id) ?? 0)) return entry;
        return task ? { task, group: entry.group } : { ...entry, outcome: entry.outcome ?? "elsewhere" };
      });
      for (const task of undecided.values()) this.entries = inserted(this.entries, { task, group: groupOf(task) });
      if (wasEmpty && this.id === undefined) this.go(this.open[0]?.task.id);
      this.follow();
    }
    this.changed();
  }

  /** Keeps the task in hand current, and those that one key leads to. */
  private follow(): void {
    const here = this.entries.findIndex(({ task }) => task.id === this.id);
    const beside = [this.entries[here + 1], this.entries[here - 1]].map((entry) => entry?.task.id);
    const wanted = [this.id, this.nextOpen(), ...beside].filter((id) => id !== undefined);
    for (const [id, feed] of this.details) {
      if (wanted.includes(id)) continue;
      feed.stop();
      this.details.delete(id);
    }
    for (const id of wanted) {
      if (!this.details.has(id)) this.details.set(id, new Feed(this.dashboard, taskQuery(id), () => this.show()));
    }
  }

  private show(): void {
    const { shown } = this;
    const task = this.details.get(this.id ?? "")?.value;
    // A prefix of an id stands for the task.
    if (task && task.id !== this.id) {
      this.go(task.id);
      return;
    }
    const number = task?.revision?.number;
    this.newer = shown?.revision && shown.revision.number !== number ? number : undefined;
    if (task && this.newer === undefined) {
      if (shown?.status !== task.status || shown.reason !== task.reason) this.startSettling();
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
