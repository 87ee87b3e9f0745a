import { checkTimezone, parseTime } from "../../ground/config/time.ts";
import { readMark } from "../../ground/ledger/marks.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import { clipStart } from "../../ground/protocol/clip.ts";
import type { Report, ReportItem } from "../../ground/protocol/methods/operations.ts";
import type { ParsedParams } from "../../ground/protocol/methods.ts";
import { awaitsOperator } from "../../ground/protocol/obstacles.ts";
import { shortfallOf } from "../../ground/protocol/wording.ts";
import type { Cost } from "../cost/cost.ts";
import { spendSince } from "../cost/totals.ts";
import { wishesOf } from "../gate/decisions.ts";
import { unhandledPanes } from "../panes/lifecycle.ts";
import { firingsNotRun } from "../schedules/row.ts";
import { countTasks } from "../tasks/counts.ts";
import { isErrand } from "../tasks/errands.ts";
import { laneHeads } from "../tasks/line.ts";
import { endedBetween, firstSubmission, waitingByReason } from "../tasks/queries.ts";
import { type TaskRow, taskByNo, workOf } from "../tasks/row.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { listedViewOf, viewOf } from "../tasks/view.ts";
import { landingView, lastLanding, wasEverToLand } from "../work/landing/row.ts";
import { obstaclesTo } from "../work/revisions/readiness.ts";
import { newestRevision, tasksWithOpenWork } from "../work/revisions/row.ts";
import { activeStagings } from "../work/staging/row.ts";
import { needsOperator, nextCommand } from "./next-command.ts";

export const DEFAULT_LIMIT = 200;
const DAY_MS = 86_400_000;
const EARLIER_MS = 7 * DAY_MS;
const OUTPUT_LENGTH = 400;
const OUTPUT_LINES = 3;

const lastLines = (output: string): string =>
  clipStart(output.trim().split("\n").slice(-OUTPUT_LINES).join("\n"), OUTPUT_LENGTH);

function itemOf(cost: Cost, row: TaskRow): ReportItem {
  const { tasks } = cost;
  const { ledger } = tasks;
  const task = row.reason === "dependency" ? listedViewOf(tasks, row) : viewOf(tasks, row);
  const { check } = workOf(row);
  const revision = task.status === "done" && wasEverToLand(ledger, row.no) ? newestRevision(ledger, row.no) : undefined;
  const landing = revision && lastLanding(ledger, revision);
  const wishes = [task.choice?.candidate ?? [], task.id].flat().flatMap((id) => wishesOf(ledger, id));
  return {
    task,
    check: check && { ...check, output: check.exitCode === 0 ? "" : lastLines(check.output) },
    landing: landing && landingView(ledger, landing),
    wishes: wishes.length > 0 ? wishes : undefined,
    next: nextCommand(cost, row, task),
  };
}

/** Each task once, oldest first. */
const merged = (...lists: TaskRow[][]): TaskRow[] =>
  [...new Map(lists.flat().map((row) => [row.no, row])).values()].sort((a, b) => a.updated_at - b.updated_at);

/** Where a task that is done belongs. */
function sectionOf({ task }: ReportItem): "ready" | "needsYou" | "waiting" | "finished" {
  const reason = task.notReady?.reason;
  if (task.ready) return "ready";
  if (reason === "out_of_date" || reason === "clash_queued" || reason === "landing") return "waiting";
  return (reason ? awaitsOperator(reason) : shortfallOf(task)) ? "needsYou" : "finished";
}

/** What lies before the period, and would be listed with a longer one. */
function earlierWork(tasks: Tasks, open: TaskRow[], since: number, limit: number): Report["earlier"] {
  const { clock, ledger } = tasks;
  const ready = open.filter((row) => row.updated_at < since && obstaclesTo(ledger, row).length === 0);
  const failed = endedBetween(ledger, "failed", since - EARLIER_MS, since, limit).filter(
    (row) => !isErrand(row) && !workOf(row).rejected,
  );
  if (ready.length + failed.length === 0) return undefined;
  const oldest = Math.min(...[...ready, ...failed].map((row) => row.updated_at));
  // An hour to spare, so that the period still does when it is typed.
  const days = Math.ceil((clock.now() - oldest) / DAY_MS + 1 / 24);
  return { ready: ready.length, failed: failed.length, since: `${days}d` };
}

/** The tasks that are done, and whose work has been neither landed nor turned down. Newest first. */
export function openWork(reader: Reader, limit: number, atHand: TaskRow[] = []): TaskRow[] {
  const known = new Map(atHand.map((row) => [row.no, row]));
  const rows = tasksWithOpenWork(reader, limit).map((no) => known.get(no) ?? taskByNo(reader, no));
  return rows.filter(({ status }) => status === "done");
}

type Ending = "done" | "failed" | "cancelled";
type LatestWork = Record<"open" | Ending, TaskRow[]>;

/** Each list has the newest first, and one more than the limit if there are more. */
export function latestWork(reader: Reader, limit = DEFAULT_LIMIT): LatestWork {
  const ended = (status: Ending): TaskRow[] => endedBetween(reader, status, 0, Infinity, limit + 1);
  const done = ended("done");
  return { open: openWork(reader, limit + 1, done), done, failed: ended("failed"), cancelled: ended("cancelled") };
}

/** Every list is read from an index up to its limit, so the number of tasks in the ledger does not matter. */
export function buildReport(
  cost: Cost,
  params: ParsedParams<"report.get">,
  latest: LatestWork,
): Omit<Report, "undelivered"> {
  const { tasks } = cost;
  const { clock, ledger } = tasks;
  const { since: start, limit = DEFAULT_LIMIT } = params;
  const timezone = checkTimezone(params.timezone);
  const until = clock.now();
  const cleared = readMark(ledger, "reported");
  const since =
    typeof start === "string"
      ? parseTime(start, { now: until, timezone, direction: "past" })
      : (start ?? cleared ?? Math.min(firstSubmission(ledger) ?? until, until - DAY_MS));

  let more = false;
  const shown = (rows: TaskRow[]): TaskRow[] => {
    more ||= rows.length > limit;
    return rows
      .slice(0, limit)
      .filter((row) => !isErrand(row) && !workOf(row).rejected)
      .reverse();
  };
  const itemsOf = (rows: TaskRow[] = []): ReportItem[] => rows.map((row) => itemOf(cost, row));
  const ended = (status: Ending): TaskRow[] => shown(latest[status].filter((row) => row.updated_at >= since));
  // With no period given, open work is listed however old it is, since `land --ready` would take it.
  const { open } = latest;
  const listed = params.since === undefined ? shown(open) : [];
  const done = Object.groupBy(itemsOf(merged(listed, ended("done"))), sectionOf);
  const unhandled = start === undefined ? shown(unhandledPanes(ledger, limit + 1)) : [];
  const waiting = itemsOf(waitingByReason(ledger, limit + 1).flatMap(shown));
  const counts = countTasks(ledger);
  const nextInLine = [...laneHeads(ledger, "agent"), ...laneHeads(ledger, "command")].map((row) => viewOf(tasks, row));
  const stuck = nextInLine.flatMap(({ reason, detail }) => (detail && reason !== "capacity" ? detail : []));
  return {
    since,
    until,
    cleared: since === cleared,
    timezone,
    needsYou: [...waiting.filter(({ task }) => needsOperator(task)), ...(done.needsYou ?? [])],
    ready: done.ready ?? [],
    failed: itemsOf(merged(unhandled, ended("failed"))),
    finished: [...(done.finished ?? []), ...itemsOf(ended("cancelled"))],
    waiting: [...waiting.filter(({ task }) => !needsOperator(task)), ...(done.waiting ?? [])],
    staging: activeStagings(ledger),
    earlier: start === undefined ? undefined : earlierWork(tasks, open, since, limit),
    more,
    running: counts.claimed + counts.started,
    queued: counts.queued,
    unroutable: [...new Set(stuck)],
    notRun: firingsNotRun(ledger, since, limit),
    spend: spendSince(ledger, since),
  };
}
