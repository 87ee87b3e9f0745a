import { backoffMs } from "../../ground/host/backoff.ts";
import { isDiskFull } from "../../ground/host/files.ts";
import type { Subject } from "../../ground/ledger/subject.ts";
import type { Caller } from "../../ground/protocol/caller.ts";
import { ColibriError, messageOf } from "../../ground/protocol/errors.ts";
import type { ParsedParams, Result } from "../../ground/protocol/methods.ts";
import { startAttempts } from "../../subjects/dispatch/starting.ts";
import { attemptById, liveAttempts, specOf } from "../../subjects/tasks/attempt-row.ts";
import { endAttempt } from "../../subjects/tasks/reports.ts";
import type { Tasks } from "../../subjects/tasks/tasks.ts";
import { ordersFor } from "../../subjects/tasks/watching.ts";
import { nextQuestion } from "../../subjects/work/mirror/live-diffs.ts";
import type { Placement } from "./placement.ts";

const MOST_LAUNCHES = 8;
const FIRST_CHECK_MS = 50;
const LATEST_CHECK_MS = 2000;
const DISPATCH_RETRY_MS = 5000;

interface Watch {
  connections: number;
  launches: number;
  checks: number;
  launchError?: string;
  cancelCheck?: () => void;
}

/**
 * Dispatches queued tasks, and keeps one rule: every attempt that has not ended has a runner. A runner that is
 * launched for an attempt which had already started only saves its work, so first launch, adoption after a restart
 * and recovery from a dead runner are all the same step. Timers run only while an attempt has no connection.
 */
export function supervisor(tasks: Tasks, placements: Placement[]): Subject {
  const { clock, ledger, log } = tasks;
  const watches = new Map<string, Watch>();
  let dispatchQueued = false;
  let stopped = false;

  const watchOf = (id: string): Watch => {
    const watch = watches.get(id) ?? { connections: 0, launches: 0, checks: 0 };
    watches.set(id, watch);
    return watch;
  };

  const giveUp = (id: string, cause: string): void => {
    const outcome = { kind: "failed", reason: "runner_failed", detail: `Its runner keeps failing. ${cause}` } as const;
    ledger.writeLater("end an attempt", (tx) => endAttempt(tasks, tx, id, outcome));
  };

  const ensureRunner = (id: string): void => {
    if (stopped) return;
    const watch = watchOf(id);
    watch.cancelCheck?.();
    if (watch.connections > 0) return;
    const attempt = attemptById(ledger, id);
    if (attempt.ended_at !== null) {
      watches.delete(id);
      return;
    }
    const placement = placements.find((candidate) => candidate.takes(specOf(attempt).place));
    try {
      // On a full disk no runner could start, and that must not use up its launches.
      if (placement?.isAlive(id) === false && !isDiskFull(tasks.paths.state)) {
        if (watch.launches++ < MOST_LAUNCHES) placement.launch(id);
        else giveUp(id, watch.launchError ?? placement.lastError(id));
      }
    } catch (error) {
      watch.launchError = messageOf(error);
      log.error("Could not launch a runner", error, { attempt: id });
    }
    const delay = backoffMs(watch.checks++, FIRST_CHECK_MS, LATEST_CHECK_MS);
    watch.cancelCheck = clock.after(delay, () => ensureRunner(id));
  };

  const dispatch = async (): Promise<void> => {
    try {
      const started = await ledger.write((tx) => {
        dispatchQueued = false;
        return stopped ? [] : startAttempts(tasks, tx);
      });
      for (const id of started) ensureRunner(id);
    } catch (error) {
      dispatchQueued = false;
      if (stopped) return;
      log.error("Could not dispatch", error);
      clock.after(DISPATCH_RETRY_MS, tasks.dispatchSoon);
    }
  };

  tasks.dispatchSoon = () => {
    if (dispatchQueued || stopped) return;
    dispatchQueued = true;
    void dispatch();
  };
  tasks.supervise = ensureRunner;
  tasks.config.onChange(tasks.dispatchSoon);

  const attach = ({ attempt: id, role }: ParsedParams<"attempt.attach">, caller: Caller): Result<"attempt.attach"> => {
    if (caller.attempt !== undefined && caller.attempt !== id) {
      throw new ColibriError("FORBIDDEN", "This connection is bound to another attempt.");
    }
    const attempt = attemptById(ledger, id);
    caller.attempt = id;
    caller.name = `${role}:${id}`;
    caller.scopes = new Set([role]);
    if (role === "runner") {
      const watch = watchOf(id);
      watch.connections++;
      watch.checks = 0;
      caller.signal.addEventListener("abort", () => {
        watch.connections--;
        ensureRunner(id);
      });
    }
    return { spec: specOf(attempt), acked: attempt.acked, orders: ordersFor(tasks, attempt, 0) };
  };

  return {
    handlers: { "attempt.attach": { act: attach }, "attempt.diff": { read: nextQuestion } },
    start() {
      for (const { id } of liveAttempts(ledger)) ensureRunner(id);
      tasks.dispatchSoon();
    },
    stop() {
      stopped = true;
      for (const watch of watches.values()) watch.cancelCheck?.();
    },
  };
}
