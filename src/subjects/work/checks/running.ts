import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { CheckPurpose } from "../../../ground/protocol/attempt-spec.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { Reason } from "../../../ground/protocol/reasons.ts";
import type { Check } from "../../../ground/protocol/task.ts";
import type { TaskRow } from "../../tasks/row.ts";
import type { Workshop } from "../workshop.ts";
import { dropCheck } from "./ending.ts";
import type { CheckRow } from "./queue.ts";
import { checkByNo, checkKey, checksWithKey, problemOf, queueCheck, resultOf, updateCheck } from "./queue.ts";

export interface Trial {
  task: TaskRow;
  command: string;
  purpose: Exclude<CheckPurpose, "revision" | "marks" | "candidates">;
  /** The user's own commit, the one to check on top of it, and that one's tree. */
  root: string;
  head: string;
  tree: string;
  /** A failure from before this time is tried again, since what made it may have been mended. */
  since: number;
  /** Failures that have repeated on a commit which holds this one, and so need not do so again. */
  suspects?: string[];
  /** Called if the result has to be waited for. */
  checking(tx: Tx): void;
}

/** Reasons for which the files under test can keep their own check from ending. */
const MAY_LIE_IN_THE_WORK = new Set<Reason | undefined>(["setup_failed", "timeout", "resource"]);

/** Thrown when a check gave no result. `asFailure` is what to hold against the work, if it may be to blame. */
export class UnfinishedCheck extends ColibriError {
  readonly asFailure?: Check;

  constructor(row: CheckRow) {
    const { reason, detail = "" } = problemOf(row) ?? {};
    super("UNAVAILABLE", `The check did not run to the end. ${detail}`);
    if (MAY_LIE_IN_THE_WORK.has(reason)) this.asFailure = { command: row.command, exitCode: 1, output: this.message };
  }
}

/** By check, how many are waiting for it. */
const waiting = new Map<number, number>();

/** A check that its last waiter gives up on is stopped. One that is left at the daemon's stop goes on, for the next. */
export async function untilEnded(shop: Workshop, no: number, signal: AbortSignal): Promise<void> {
  const { ledger } = shop.tasks;
  waiting.set(no, (waiting.get(no) ?? 0) + 1);
  try {
    while (checkByNo(ledger, no).state !== "ended") await shop.checked.next(no, signal);
  } finally {
    const others = (waiting.get(no) ?? 1) - 1;
    if (others > 0) waiting.set(no, others);
    else waiting.delete(no);
    if (signal.aborted && !shop.stopped.aborted) {
      ledger.writeLater("stop a check", (tx) => waiting.has(no) || dropCheck(shop, tx, checkByNo(tx, no)));
    }
  }
}

/**
 * Checks a commit, unless the same files have been checked alike already or are being so now. It throws if the check
 * could not run.
 */
export async function runCheck(shop: Workshop, trial: Trial, signal: AbortSignal): Promise<Check> {
  const { tasks } = shop;
  const { task, command, purpose, root, head, tree, since } = trial;
  const suspects = trial.suspects ? JSON.stringify(trial.suspects) : null;
  const key = checkKey(tasks, task, command, tree);
  const serves = (row: CheckRow): boolean =>
    row.state === "ended"
      ? row.result !== null && (resultOf(row)?.exitCode === 0 || (row.ended_at ?? 0) >= since)
      : row.purpose !== "revision";
  const known = checksWithKey(tasks.ledger, key).find(serves);
  const no =
    known?.state === "ended"
      ? known.no
      : await tasks.ledger.write((tx) => {
          trial.checking(tx);
          const shared = checksWithKey(tx, key).find(serves);
          if (!shared)
            return queueCheck(tasks, tx, { task: task.no, purpose, key, command, root, base: root, head, suspects });
          tx.afterCommit(tasks.dispatchSoon);
          // A pause holds staging back, and not a landing.
          return purpose === "landing" && shared.state !== "ended"
            ? updateCheck(tx, shared.no, { purpose }).no
            : shared.no;
        });
  await untilEnded(shop, no, signal);
  const row = checkByNo(tasks.ledger, no);
  const result = resultOf(row);
  if (result) return result;
  throw new UnfinishedCheck(row);
}
