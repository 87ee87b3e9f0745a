import { PLATFORM } from "../../ground/host/inventory.ts";
import { Signals } from "../../ground/host/signals.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Ground } from "../../ground/ledger/subject.ts";
import type { AttemptEvent } from "../../ground/protocol/attempt-event.ts";
import type { AttemptSpec } from "../../ground/protocol/attempt-spec.ts";
import type { Caller } from "../../ground/protocol/caller.ts";
import type { TaskStatus } from "../../ground/protocol/task.ts";
import type { AttemptRow } from "./attempt-row.ts";
import type { Lane, TaskRow } from "./row.ts";
import type { Why } from "./states.ts";

/** Where other subjects join in. All but `holds` and `elsewhere` run inside the transaction that caused them. */
interface TaskHooks {
  /** Keeps a lane's tasks queued, for this agent. Call `dispatchSoon` when the answer may have changed. */
  holds: ((lane: Lane, agent: string) => Why | undefined)[];
  /** Whether another machine has what a lane needs for this agent, even one that is not free now. */
  elsewhere: ((lane: Lane, agent: string) => boolean)[];
  /** Asked whenever a task is about to be queued. It waits instead if any objects; `requeue` asks again. */
  blockers: ((tx: Tx, task: TaskRow) => Why | undefined)[];
  /** A task for an agent or a command was stored, and has not been queued yet. */
  submitted: ((tx: Tx, task: TaskRow, caller: Pick<Caller, "name" | "attempt">) => void)[];
  /** Sees a reply first. One that returns true has taken it over, and calls `deliverReply` if it is to go on. */
  replies: ((tx: Tx, task: TaskRow, text: string) => boolean)[];
  /** A task changed. `previous` is its status before, and undefined for a new task. */
  changed: ((tx: Tx, task: TaskRow, previous: TaskStatus | undefined) => void)[];
  /** An attempt is being recorded. The hook may add to its spec. */
  launching: ((tx: Tx, task: TaskRow, spec: AttemptSpec) => void)[];
  /** A runner reported an event. For `ended` this runs before the task moves on. */
  reported: ((tx: Tx, attempt: AttemptRow, event: AttemptEvent) => void)[];
}

/** The task subject's shared state, which its functions take as their first argument. */
export interface Tasks extends Ground {
  hooks: TaskHooks;
  /** Notified, by task number, after any change to a task, its transcript or its orders. */
  activity: Signals<number>;
  /** What this machine offers every agent and command. */
  hostCapabilities: Set<string>;
  /** Asks for a dispatch pass. Calls in one turn share a pass. */
  dispatchSoon(): void;
}

export function createTasks(ground: Ground): Tasks {
  return {
    ...ground,
    hooks: {
      holds: [],
      elsewhere: [],
      blockers: [],
      submitted: [],
      replies: [],
      changed: [],
      launching: [],
      reported: [],
    },
    activity: new Signals(),
    hostCapabilities: new Set(PLATFORM),
    dispatchSoon: () => {},
  };
}
