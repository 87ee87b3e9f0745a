import { randomId } from "../../ground/host/ids.ts";
import type { Change, Tx } from "../../ground/ledger/ledger.ts";
import type { Caller } from "../../ground/protocol/caller.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Job, Schedule } from "../../ground/protocol/methods/schedules.ts";
import type { ParsedParams } from "../../ground/protocol/methods.ts";
import { routineDraft } from "../gate/routines.ts";
import { intakeDraft, requireScopeFor } from "../intake/drafts.ts";
import type { Reacting } from "../tasks/lifecycle.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { type Scheduler, submitJob } from "./firing.ts";
import {
  brokenSchedules,
  findSchedule,
  firingsOf,
  jobOf,
  planNext,
  type ScheduleRow,
  scheduleView,
  timingOf,
} from "./row.ts";
import { keepTime } from "./ticking.ts";
import { preview, readDuration, readTiming, timesOf } from "./timing.ts";

const MOST_ACTIVE = 10_000;
const NAME_LENGTH = 6;
const FIRINGS_SHOWN = 20;

type NewSchedule = ParsedParams<"schedule.create">;

function readJob({ task, routine }: NewSchedule): Job {
  if (task && routine === undefined) return { task };
  if (!task && routine !== undefined) return { routine };
  throw new ColibriError("INVALID_PARAMS", "Give either a task or a routine.");
}

/** Whoever sets a job going needs the scope that submitting it by hand would. */
function authorise(caller: Caller, job: Job): void {
  if ("task" in job) requireScopeFor(job.task, caller);
}

export function scheduleSubject(tasks: Tasks): Reacting<"changed"> {
  const { clock, ledger } = tasks;
  const scheduler: Scheduler = {
    tasks,
    draftOf: (job) => ("task" in job ? intakeDraft(tasks, job.task) : routineDraft(tasks, job.routine)),
  };
  const { wake, stop, changed } = keepTime(scheduler);

  const announce = (tx: Tx, name: string): { schedule: Schedule } => {
    const changed = { schedule: scheduleView(tx, findSchedule(tx, name)) };
    tx.emit("schedule.changed", changed);
    tx.afterCommit(wake);
    return changed;
  };

  const create = async (params: NewSchedule, caller: Caller): Promise<Change<{ schedule: Schedule }>> => {
    const job = readJob(params);
    authorise(caller, job);
    const { timing, first } = await readTiming(params, clock.now());
    const grace = readDuration("grace", params.grace ?? "1h");
    // A job that cannot run is refused now, and not at three in the morning.
    await scheduler.draftOf(job);
    const name = params.name?.normalize() ?? randomId(NAME_LENGTH);
    return (tx) => {
      if (tx.get(`SELECT 1 FROM schedules WHERE next_at IS NOT NULL LIMIT 1 OFFSET ${MOST_ACTIVE - 1}`)) {
        throw new ColibriError("LIMIT_EXCEEDED", `${MOST_ACTIVE} schedules are active. Remove or pause some.`);
      }
      const { changes } = tx.run(
        `INSERT INTO schedules (name, timing, job, missed, grace_ms, overlap, next_at, planned_at)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (name) DO NOTHING`,
        name,
        JSON.stringify(timing),
        JSON.stringify(job),
        params.missed ?? (timing.kind === "once" ? "catch-up" : "skip"),
        grace,
        params.overlap ?? "skip",
        first,
        tx.now,
      );
      if (changes === 1) return announce(tx, name);
      throw new ColibriError("CONFLICT", `A schedule is already named ${name}. First: colibri schedule remove ${name}`);
    };
  };

  const update = async (
    params: ParsedParams<"schedule.update">,
    caller: Caller,
  ): Promise<Change<{ schedule: Schedule }>> => {
    const { name, cron, every, at, timezone } = params;
    const before = findSchedule(ledger, name, params.shown);
    const job = (params.task ?? params.routine) ? readJob(params) : jobOf(before);
    for (const one of [jobOf(before), job]) authorise(caller, one);
    const old = timingOf(before);
    const kept = old.kind === "cron" ? { timezone: old.timezone, cron: (every ?? at) ? undefined : old.cron } : {};
    const isRetimed = (cron ?? every ?? at ?? (old.kind === "cron" ? timezone : undefined)) !== undefined;
    const when = isRetimed ? await readTiming({ ...kept, ...params }, clock.now()) : undefined;
    const grace = params.grace === undefined ? before.grace_ms : readDuration("grace", params.grace);
    await scheduler.draftOf(job);
    return (tx) => {
      const schedule = findSchedule(tx, name);
      if (schedule.no !== before.no || schedule.job !== before.job || schedule.timing !== before.timing) {
        throw new ColibriError("CONFLICT", `Schedule ${name} was changed by someone else just now. Look at it again.`);
      }
      tx.run(
        "UPDATE schedules SET timing = ?, job = ?, missed = ?, grace_ms = ?, overlap = ?, problem = NULL WHERE no = ?",
        JSON.stringify(when?.timing ?? old),
        JSON.stringify(job),
        params.missed ?? schedule.missed,
        grace,
        params.overlap ?? schedule.overlap,
        schedule.no,
      );
      if (when && !schedule.paused) planNext(tx, schedule, when.first);
      return announce(tx, name);
    };
  };

  const resume = async (name: string, caller: Caller): Promise<Change<{ schedule: Schedule }>> => {
    const schedule = findSchedule(ledger, name);
    authorise(caller, jobOf(schedule));
    const after = await timesOf(timingOf(schedule));
    return (tx) => {
      const { changes } = tx.run("UPDATE schedules SET paused = 0 WHERE no = ? AND paused", schedule.no);
      const next = after(tx.now);
      if (changes === 1 && next === undefined) {
        throw new ColibriError(
          "CONFLICT",
          `The time of ${name} has passed, so it would never run. To run it now: colibri schedule run ${name}`,
        );
      }
      if (changes === 1) planNext(tx, schedule, next);
      return announce(tx, name);
    };
  };

  return {
    changed,
    start: wake,
    stop,
    status: () => ({ brokenSchedules: brokenSchedules(ledger) }),
    handlers: {
      "schedule.create": { prepare: create },
      "schedule.update": { prepare: update },
      "schedule.list": {
        read() {
          const rows = ledger.all<ScheduleRow>("SELECT * FROM schedules ORDER BY next_at NULLS LAST, no DESC");
          return { schedules: rows.map((row) => scheduleView(ledger, row)) };
        },
      },
      "schedule.get": {
        read({ name, limit = FIRINGS_SHOWN }) {
          const schedule = findSchedule(ledger, name);
          return { schedule: scheduleView(ledger, schedule), firings: firingsOf(ledger, schedule, limit) };
        },
      },
      "schedule.pause": {
        write(tx, { name }) {
          const { no } = findSchedule(tx, name);
          tx.run(
            "UPDATE schedules SET paused = 1, next_at = NULL, deferred_at = NULL, problem = NULL WHERE no = ?",
            no,
          );
          return announce(tx, name);
        },
      },
      "schedule.resume": { prepare: ({ name }, caller) => resume(name, caller) },
      "schedule.run": {
        async prepare({ name, shown }, caller) {
          const job = jobOf(findSchedule(ledger, name, shown));
          authorise(caller, job);
          const draft = await scheduler.draftOf(job);
          return (tx) => ({ task: submitJob(tasks, tx, findSchedule(tx, name, job), draft, tx.now) });
        },
      },
      "schedule.remove": {
        write(tx, { name, shown }) {
          const schedule = findSchedule(tx, name, shown);
          tx.run("DELETE FROM schedules WHERE no = ?", schedule.no);
          tx.emit("schedule.removed", { name: schedule.name });
          tx.afterCommit(wake);
          return {};
        },
      },
      "schedule.preview": { read: (params) => preview(params, clock.now()) },
    },
  };
}
