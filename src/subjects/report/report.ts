import { checkTimezone, parseTime } from "../../ground/config/time.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import { clipStart } from "../../ground/protocol/clip.ts";
import type { Report, ReportItem } from "../../ground/protocol/methods/operations.ts";
import type { ParsedParams } from "../../ground/protocol/methods.ts";
import type { TaskStatus } from "../../ground/protocol/task.ts";
import { spendSince } from "../cost/totals.ts";
import { undelivered } from "../notices/outbox.ts";
import { firingsNotRun } from "../schedules/row.ts";
import { countTasks } from "../tasks/counts.ts";
import { isErrand } from "../tasks/errands.ts";
import { laneHeads } from "../tasks/line.ts";
import { endedBetween, waitingByReason } from "../tasks/queries.ts";
import { type TaskRow, workOf } from "../tasks/row.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { viewOf } from "../tasks/view.ts";
import { isOpen, type LandingRow, landingView, lastLanding } from "../work/landing/row.ts";
import { needsOperator, nextCommand } from "./next-command.ts";

const DEFAULT_LIMIT = 200;
const DAY_MS = 86_400_000;
const EARLIER_MS = 7 * DAY_MS;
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
  const inHand = last && (isOpen(last) || isLanded(last));
  return inHand ? item : { ...item, next: nextCommand(ledger, row, task) };
}

const isLanded = (landing?: LandingRow): boolean => landing?.state === "landed" || landing?.state === "proposed";

/** A subtask's work lands with its parent's, and is only a part of something without that. */
const isReady = (reader: Reader, row: TaskRow): boolean =>
  row.parent === null && !!workOf(row).changes?.files && !isLanded(lastLanding(reader, row));

/** Only counted: some of it the user has seen and turned down, and `land --ready` lands all that is listed. */
function earlierWork(reader: Reader, since: number, now: number, limit: number): Report["earlier"] {
  const ended = (status: TaskStatus): TaskRow[] =>
    endedBetween(reader, status, since - EARLIER_MS, since, limit).filter((row) => !isErrand(row));
  const ready = ended("done").filter((row) => isReady(reader, row));
  const failed = ended("failed");
  if (ready.length + failed.length === 0) return undefined;
  const oldest = Math.min(...[...ready, ...failed].map((row) => row.updated_at));
  // An hour to spare, so that the period still does when it is typed.
  const days = Math.ceil((now - oldest) / DAY_MS + 1 / 24);
  return { ready: ready.length, failed: failed.length, since: `${days}d` };
}

/** Every list is read from an index up to its limit, so the number of tasks in the ledger does not matter. */
export function buildReport(tasks: Tasks, params: ParsedParams<"report.get">): Report {
  const { clock, ledger } = tasks;
  const { since: start = "24h", limit = DEFAULT_LIMIT } = params;
  const timezone = checkTimezone(params.timezone);
  const until = clock.now();
  const since = typeof start === "number" ? start : parseTime(start, { now: until, timezone, direction: "past" });

  let more = false;
  const shown = (rows: TaskRow[]): TaskRow[] => {
    more ||= rows.length > limit;
    return rows
      .slice(0, limit)
      .filter((row) => !isErrand(row))
      .reverse();
  };
  const itemsOf = (rows: TaskRow[] = []): ReportItem[] => rows.map((row) => itemOf(tasks, row));
  const ended = (status: TaskStatus): TaskRow[] => shown(endedBetween(ledger, status, since, Infinity, limit + 1));
  const done = Map.groupBy(ended("done"), (row) => isReady(ledger, row));
  const waiting = itemsOf(waitingByReason(ledger, limit + 1).flatMap(shown));
  const counts = countTasks(ledger);
  const nextInLine = [...laneHeads(ledger, "agent"), ...laneHeads(ledger, "command")].map((row) => viewOf(tasks, row));
  const stuck = nextInLine.flatMap(({ reason, detail }) => (detail && reason !== "capacity" ? detail : []));
  return {
    since,
    until,
    timezone,
    needsYou: waiting.filter(({ task }) => needsOperator(task)),
    ready: itemsOf(done.get(true)),
    failed: itemsOf(ended("failed")),
    finished: [...itemsOf(done.get(false)), ...itemsOf(ended("cancelled"))],
    waiting: waiting.filter(({ task }) => !needsOperator(task)),
    earlier: earlierWork(ledger, since, until, limit),
    more,
    running: counts.claimed + counts.started,
    queued: counts.queued,
    unroutable: [...new Set(stuck)],
    notRun: firingsNotRun(ledger, since, limit),
    undelivered: undelivered(ledger),
    spend: spendSince(ledger, since),
  };
}
