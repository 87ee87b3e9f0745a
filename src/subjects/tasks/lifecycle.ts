import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Subject } from "../../ground/ledger/subject.ts";
import type { AttemptEvent, EventOfType } from "../../ground/protocol/attempt-event.ts";
import type { AttemptSpec, CheckPurpose } from "../../ground/protocol/attempt-spec.ts";
import type { Checkpoint } from "../../ground/protocol/revision.ts";
import type { TaskDetail, TaskStatus } from "../../ground/protocol/task.ts";
import type { AttemptRow } from "./attempt-row.ts";
import type { Lane, TaskRow } from "./row.ts";
import type { State, Why } from "./states.ts";

/**
 * What the rest of the daemon has to say about a task's life. `daemon/lifecycle.ts` writes out who reacts to what, and
 * in which order. Those that take a `tx` run inside the transaction that caused them.
 */
export interface Lifecycle {
  /** A task for an agent or a command was stored, and has not been queued yet. */
  submitted(tx: Tx, task: TaskRow): void;
  /** Asked whenever a task is about to be queued. If there is a reason it waits instead, until `requeue` asks again. */
  blocks(tx: Tx, task: TaskRow): Why | undefined;
  /** Keeps a lane's tasks queued, for this agent. Call `dispatchSoon` when the answer may have changed. */
  holds(lane: Lane, agent: string): Why | undefined;
  /** Keeps a check of a lane's task queued. */
  holdsCheck(lane: Lane, agent: string, purpose: CheckPurpose): Why | undefined;
  /** Whether another machine has what a lane needs for this agent, even one that is not free now. */
  runsElsewhere(lane: Lane, agent: string): boolean;
  /** Why a lane's queued tasks do not start. */
  whyQueued(lane: Lane): Why | undefined;
  /** An attempt is being recorded, and its spec may be added to. */
  launching(tx: Tx, task: TaskRow, spec: AttemptSpec): void;
  /** A runner reported an event. For `ended` this runs before the task moves on. */
  reported(tx: Tx, attempt: AttemptRow, event: AttemptEvent): void;
  /** An attempt has left a bundle of work, which is on its task's branch once this resolves. It is safe to repeat. */
  saved(attempt: AttemptRow, bundle: string, checkpoint: Checkpoint | undefined): Promise<void>;
  /** Takes in whatever the user has done to these tasks' branches. It gives nothing when there is nothing to look at. */
  catchUp(rows: TaskRow[]): Promise<void> | undefined;
  /** What is known of the revisions of a task that has a repository. */
  describe(task: TaskRow, depth: "event" | "list" | "detail"): Partial<TaskDetail>;
  /** Where a task goes once the person at its terminal has left. */
  visited(tx: Tx, task: TaskRow, attempt: AttemptRow): State;
  /** Where a task goes once an attempt at its review has ended. */
  reviewed(tx: Tx, task: TaskRow, attempt: AttemptRow, ended: EventOfType<"ended">): State;
  /** The review that a task waits for is no longer wanted. The caller moves the task. */
  callOffReview(tx: Tx, task: TaskRow): void;
  /** The operator is setting a task going again. */
  reopening(tx: Tx, task: TaskRow): void;
  /** Sees a reply first. True means that it is held for now, and that `deliverReply` is called if it is to go on. */
  replied(tx: Tx, task: TaskRow, text: string): boolean;
  /** A task changed. `previous` is its status before, and undefined for a new task. */
  changed(tx: Tx, task: TaskRow, previous: TaskStatus | undefined): void;
}

/** A subject, with the reactions that it has for the lifecycle to call. */
export type Reacting<Name extends keyof Lifecycle> = Subject & Pick<Lifecycle, Name>;
