import { Alarm } from "../../ground/host/clock.ts";
import { dropOtherPrograms } from "../../ground/host/kept-program.ts";
import { clearStaging } from "../../ground/host/staging.ts";
import { Turns } from "../../ground/host/turns.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Result } from "../../ground/protocol/methods.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import { pruneDecisions } from "../gate/decisions.ts";
import { liveAttempts } from "../tasks/attempt-row.ts";
import type { Reacting } from "../tasks/lifecycle.ts";
import { findTask, laneOf } from "../tasks/row.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { pruneChecks } from "../work/checks/queue.ts";
import { dropBulk } from "./bulk.ts";
import { trimEvents, trimRows, trimRunnerLogs, trimTranscripts } from "./logs.ts";
import { packMirrors, pruneMirrors } from "./mirrors.ts";
import { emptyTrash } from "./trash.ts";
import { trimWarm } from "./warm.ts";
import { workspaceSweeper } from "./workspaces.ts";

const SOON_MS = 5 * 60_000;
const LATEST_MS = 6 * 3_600_000;
/** Pruning reads every task and rewrites whole mirrors. */
const PRUNE_EVERY_MS = 86_400_000;

/** Sweeps some minutes after the start and after tasks finish, and a few times a day for what has aged. */
export function retentionSubject(tasks: Tasks): Reacting<"changed"> {
  const { clock, ledger, log } = tasks;
  const sweepWorkspaces = workspaceSweeper(tasks);
  const turns = new Turns();
  let prunedAt = 0;
  let stopped = false;

  const discardable = (id: string): string => {
    const task = findTask(ledger, id);
    if (isFinished(task.status)) return task.id;
    throw new ColibriError("CONFLICT", `Task ${task.id} is ${task.status}. First: colibri cancel ${task.id}`);
  };

  const startedAt = clock.now();
  const clearLeftovers = (): void => {
    clearStaging(tasks.paths.state);
    if (liveAttempts(ledger).every(({ started_at }) => started_at >= startedAt)) dropOtherPrograms(tasks.paths.state);
  };

  const sweep = (dryRun: boolean, discard: string[], prune: boolean): Promise<Result<"retention.sweep">> =>
    turns.take(async () => {
      try {
        if (!dryRun) {
          clearLeftovers();
          await trimRows(tasks, pruneChecks);
        }
        return {
          ...(await sweepWorkspaces(dryRun, new Set(discard.map(discardable)))),
          transcripts: await trimTranscripts(tasks, dryRun),
          events: await trimEvents(tasks, dryRun),
          decisions: dryRun ? 0 : await trimRows(tasks, pruneDecisions),
          runnerLogs: trimRunnerLogs(tasks, dryRun),
          warm: await trimWarm(tasks, dryRun),
          mirrors: prune ? await pruneMirrors(tasks, dryRun) : { count: 0, bytes: 0 },
        };
      } finally {
        if (!dryRun) await Promise.all([emptyTrash(tasks.paths), packMirrors(tasks)]);
      }
    });

  const alarm = new Alarm(clock, () => {
    alarm.ringBy(clock.now() + LATEST_MS);
    const prune = clock.now() - prunedAt >= PRUNE_EVERY_MS;
    if (prune) prunedAt = clock.now();
    sweep(false, [], prune).catch(
      (error: unknown) => stopped || log.error("Could not apply the retention limits", error),
    );
  });
  const sweepSoon = (): void => {
    if (!stopped) alarm.ringBy(clock.now() + SOON_MS);
  };

  return {
    start: sweepSoon,
    changed(tx, task, previous) {
      if (!isFinished(task.status)) return;
      sweepSoon();
      if (previous === task.status || laneOf(task).repo === undefined) return;
      const complain = (error: unknown): unknown => stopped || log.error(`Could not slim task ${task.id}`, error);
      tx.afterCommit(() => void turns.take(() => dropBulk(tasks, task)).catch(complain));
    },
    stop() {
      stopped = true;
      alarm.stop();
    },
    handlers: { "retention.sweep": { act: ({ dryRun = false, discard = [] }) => sweep(dryRun, discard, true) } },
  };
}
