import type { Signals } from "../../ground/host/signals.ts";
import type { TaskRow } from "../tasks/row.ts";
import type { Tasks } from "../tasks/tasks.ts";

/** A changed path that the operator's policy does not allow outright. */
export interface Breach {
  path: string;
  decision: "block" | "require_grant";
  reason: string;
}

export interface ChangedPath {
  path: string;
  deleted: boolean;
}

export type JudgePaths = (task: TaskRow, changed: ChangedPath[]) => Promise<Breach[]>;

/** The work subject's shared state, which its functions take as their first argument. */
export interface Workshop {
  tasks: Tasks;
  judgePaths: JudgePaths;
  /** Notified with a check's number when it has ended. */
  checked: Signals<number>;
  /** Aborts when the daemon stops. */
  stopped: AbortSignal;
  /** Asks for a task's work to be moved on, if there is anything to do. */
  tendSoon(task: number): void;
  /** Tells staging and landing that what is ready in a repository may have changed. */
  reconsider(repo: string): void;
}
