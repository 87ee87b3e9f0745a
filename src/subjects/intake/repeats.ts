import type { Reader } from "../../ground/ledger/sql.ts";
import type { Intake } from "../../ground/protocol/task.ts";
import { type TaskRow, workOf } from "../tasks/row.ts";
import { taskWithKey } from "../tasks/submit.ts";

const cameToNothing = (task: TaskRow): boolean =>
  task.status === "failed" || task.status === "cancelled" || workOf(task).rejected !== undefined;

/**
 * Gives the entries of one list their keys, so that submitting it again adds only what is new or came to nothing. An
 * entry is known by its words and its place. One that the list itself repeats is a task each time.
 */
export function listKeys(reader: Reader): (entry: Intake) => string {
  const seen = new Map<string, number>();
  return ({ repo, target, base, title, description, command }) => {
    const words = JSON.stringify([repo, target ?? base, title, description || "", command]);
    const digest = Bun.SHA256.hash(words, "hex").slice(0, 24);
    const nth = (seen.get(digest) ?? 0) + 1;
    seen.set(digest, nth);
    for (let round = 1; ; round++) {
      const key = `listed-${digest}-${nth}-${round}`;
      const earlier = taskWithKey(reader, key);
      if (!earlier || !cameToNothing(earlier)) return key;
    }
  };
}
