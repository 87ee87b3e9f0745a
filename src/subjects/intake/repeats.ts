import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import type { Intake } from "../../ground/protocol/task.ts";
import { allDependantsOf, depend, dependenciesOf, dropDependency } from "../tasks/dependencies.ts";
import { type TaskRow, workOf } from "../tasks/row.ts";
import { taskWithKey } from "../tasks/submit.ts";
import type { Tasks } from "../tasks/tasks.ts";
import type { PinnedBase } from "../work/mirror/pin.ts";

const cameToNothing = (task: TaskRow): boolean =>
  task.status === "failed" || task.status === "cancelled" || workOf(task).rejected !== undefined;

export interface Listed {
  key: string;
  /** The last task for the same entry, which came to nothing. */
  replaces?: TaskRow;
}

/**
 * Gives the entries of one list their keys, so that submitting it again adds only what is new or came to nothing. An
 * entry is known by its words and its place. One that the list itself repeats is a task each time.
 */
export function listKeys(reader: Reader): (entry: Intake, place: PinnedBase | undefined) => Listed {
  const seen = new Map<string, number>();
  return ({ target, base, title, description, command }, place) => {
    const words = JSON.stringify([place?.path, place?.directory, target ?? base, title, description || "", command]);
    const digest = Bun.SHA256.hash(words, "hex").slice(0, 24);
    const nth = (seen.get(digest) ?? 0) + 1;
    seen.set(digest, nth);
    let replaces: TaskRow | undefined;
    for (let round = 1; ; round++) {
      const key = `listed-${digest}-${nth}-${round}`;
      const earlier = taskWithKey(reader, key);
      if (!earlier || !cameToNothing(earlier)) return { key, replaces };
      replaces = earlier;
    }
  };
}

/** Has the tasks that still wait to start on one that came to nothing wait for its replacement. */
export function moveWaiters(tasks: Tasks, tx: Tx, replaced: TaskRow, replacement: string): void {
  for (const waiter of allDependantsOf(tx, replaced)) {
    if (waiter.reason !== "dependency" || waiter.attempts > 0) continue;
    if (!dependenciesOf(tx, waiter).some(({ no }) => no === replaced.no)) continue;
    dropDependency(tx, waiter, replaced);
    depend(tasks, tx, waiter, [replacement]);
  }
}
