import { availableParallelism } from "node:os";
import type { Tx } from "../../ground/ledger/ledger.ts";
import { liveAttempts } from "../tasks/attempt-row.ts";
import { stopAttempt } from "../tasks/steering.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { runningMarks } from "../work/checks/queue.ts";

/** A slot may be idle while the processors are not. */
const MOST_AT_ONCE = Math.ceil(availableParallelism() / 4);

/** The attempts that are marking lines. They hold their slots only until anything else wants one. */
export class IdleSlots {
  private readonly tasks: Tasks;
  private readonly tx: Tx;
  private readonly borrowers: ReturnType<typeof liveAttempts>;

  constructor(tasks: Tasks, tx: Tx) {
    const ids = runningMarks(tx);
    this.tasks = tasks;
    this.tx = tx;
    this.borrowers = ids.length === 0 ? [] : liveAttempts(tx).filter(({ id }) => ids.includes(id));
  }

  /** How many more may start. */
  get spare(): number {
    return MOST_AT_ONCE - this.borrowers.length;
  }

  /** Adds them to a load, or with -1 takes them out of it. */
  count(load: Map<string, number>, sign: 1 | -1): void {
    for (const { agent } of this.borrowers) load.set(agent, (load.get(agent) ?? 0) + sign);
  }

  /** They go back in line, and lose only the run that they are in. */
  giveBack(): void {
    for (const attempt of this.borrowers) if (attempt.stop === null) stopAttempt(this.tasks, this.tx, attempt);
  }
}
