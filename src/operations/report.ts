import { checkTimezone, parseTime } from "../config/time.ts";
import { spendSince } from "../cost/totals.ts";
import type { Reader } from "../ledger/sql.ts";
import { clipStart } from "../protocol/clip.ts";
import type { Report, ReportItem } from "../protocol/methods/operations.ts";
import type { ParsedParams } from "../protocol/methods.ts";
import { firingsNotRun } from "../schedules/row.ts";
import { countTasks } from "../tasks/counts.ts";
import { isErrand } from "../tasks/errands.ts";
import { laneHeads } from "../tasks/line.ts";
import { type TaskRow, workOf } from "../tasks/row.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { viewOf } from "../tasks/view.ts";
import { undelivered } from "./attention/outbox.ts";
import { isOpen, landingView, lastLanding } from "./landing/row.ts";
import { needsOperator, nextCommand } from "./next-command.ts";

const DEFAULT_LIMIT = 200;
const OUTPUT_LENGTH = 400;
const OUTPUT_LINES = 3;

const lastLines = (output: string): string =>
  clipStart(output.trim().split("\n").slice(-OUTPUT_LINES).join("\n"), OUTPUT_LENGTH);

function itemOf(tasks: Tasks, row: TaskRow): ReportItem {
  const { ledger } = tasks;
  const task = viewOf(tasks, row);
  const { check } = workOf(row);
  const last = task.status === "done" ? lastLanding(ledger, row) : undefined;
  const item: ReportItem = {
    task,
    check: check && { ...check, output: check.exitCode === 0 ? "" : lastLines(check.output) },
    landing: last && landingView(ledger, last),
  };
  const inHand = last && (isOpen(last) || isLanded(item));
  return inHand ? item : { ...item, next: nextCommand(ledger, row, task) };
}

const isLanded = ({ landing }: ReportItem): boolean => landing?.state === "landed" || landing?.state === "proposed";

/** Waiting tasks for each reason apart, so that a crowd which waits for one thing hides no other. */
function waitingByReason(reader: Reader, limit: number): TaskRow[][] {
  const waiting = "FROM tasks INDEXED BY tasks_waiting_by_reason WHERE status = 'waiting'";
  const groups: TaskRow[][] = [];
  for (let after = ""; ; ) {
    const next = reader.get<{ reason: string }>(
      `SELECT reason ${waiting} AND reason > ? ORDER BY reason LIMIT 1`,
      after,
    );
    if (!next) return groups;
    after = next.reason;
    groups.push(reader.all(`SELECT * ${waiting} AND reason = ? ORDER BY no DESC LIMIT ?`, after, limit));
  }
}

/** Every list is read from an index up to its limit, so the number of tasks in the ledger does not matter. */
export function buildReport(tasks: Tasks, params: ParsedParams<"report.get">): Report {
  const { clock, ledger } = tasks;
  const { since: start = "24h", limit = DEFAULT_LIMIT } = params;
  const timezone = checkTimezone(params.timezone);
  const until = clock.now();
  const since = typeof start === "number" ? start : parseTime(start, { now: until, timezone, direction: "past" });

  let more = false;
  const itemsOf = (rows: TaskRow[]): ReportItem[] => {
    more ||= rows.length > limit;
    const shown = rows.slice(0, limit).filter((row) => !isErrand(row));
    return shown.reverse().map((row) => itemOf(tasks, row));
  };
  const ended = (status: string): ReportItem[] =>
    itemsOf(
      ledger.all(
        `SELECT * FROM tasks INDEXED BY tasks_finished
         WHERE (status = 'done' OR status = 'failed' OR status = 'cancelled')
           AND status = ? AND updated_at >= ? ORDER BY updated_at DESC LIMIT ?`,
        status,
        since,
        limit + 1,
      ),
    );
  const done = ended("done");
  const waiting = waitingByReason(ledger, limit + 1).flatMap(itemsOf);
  const isReady = (item: ReportItem): boolean => !!item.task.changes?.files && !isLanded(item);
  const counts = countTasks(ledger);
  const nextInLine = [...laneHeads(ledger, "agent"), ...laneHeads(ledger, "command")].map((row) => viewOf(tasks, row));
  const stuck = nextInLine.flatMap(({ reason, detail }) => (detail && reason !== "capacity" ? detail : []));
  return {
    since,
    until,
    timezone,
    needsYou: waiting.filter(({ task }) => needsOperator(task)),
    ready: done.filter(isReady),
    failed: ended("failed"),
    finished: [...done.filter((item) => !isReady(item)), ...ended("cancelled")],
    waiting: waiting.filter(({ task }) => !needsOperator(task)),
    more,
    running: counts.claimed + counts.started,
    queued: counts.queued,
    unroutable: [...new Set(stuck)],
    notRun: firingsNotRun(ledger, since, limit),
    undelivered: undelivered(ledger),
    spend: spendSince(ledger, since),
  };
}
