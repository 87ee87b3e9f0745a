import type { TaskDetail } from "../../../ground/protocol/task.ts";
import type { TaskRow } from "../../tasks/row.ts";
import { laneOf, requestOf, taskByNo } from "../../tasks/row.ts";
import type { Why } from "../../tasks/states.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import { unfinishedChecks } from "../checks/queue.ts";
import { lastLanding } from "../landing/row.ts";
import { obstaclesTo } from "./readiness.ts";
import { changesIn, checkOn, clashOf, includedIn, marksOn, newestRevision, revisionsOf, revisionView } from "./row.ts";

/** What a task's view says of its revisions. Lists and details go deeper than events, at a look-up for each part. */
export function describeWork(tasks: Tasks, task: TaskRow, depth: "event" | "list" | "detail"): Partial<TaskDetail> {
  const { ledger } = tasks;
  const revision = task.attempts === 0 ? undefined : newestRevision(ledger, task.no);
  const [notReady] = obstaclesTo(ledger, task, revision);
  const view: Partial<TaskDetail> = { target: requestOf(task).target, ready: notReady === undefined, notReady };
  view.plans = requestOf(task).plans;
  if (depth !== "event" && (notReady?.reason === "checking" || notReady?.reason === "landing")) {
    const held = whyCheckWaits(tasks, task);
    notReady.heldBy = held?.reason;
    if (held?.detail) notReady.detail += ` ${held.detail}`;
  }
  if (!revision) return view;
  view.revision = revisionView(revision, depth === "detail");
  if (task.status === "done") view.base = revision.base;
  if (depth === "event") return view;
  const landing = task.status === "done" && lastLanding(ledger, revision);
  if (landing) view.landing = { state: landing.state, target: landing.target, detail: landing.detail ?? undefined };
  if (depth === "list") return view;
  view.revisions = revisionsOf(ledger, task.no).map((one) => ({
    ...revisionView(one, true),
    changes: changesIn(one),
    check: checkOn(one),
    clash: clashOf(one)?.detail,
  }));
  view.marks = marksOn(revision);
  view.includes = includedIn(ledger, revision)
    .filter((one) => !one.within && one.state !== "landed" && changesIn(one).files > 0)
    .map((one) => {
      const { id, title } = taskByNo(ledger, one.task);
      return { id, title, revision: one.number, changes: changesIn(one) };
    });
  return view;
}

function whyCheckWaits(tasks: Tasks, task: TaskRow): Why | undefined {
  const queued = unfinishedChecks(tasks.ledger, task).find(
    ({ state, purpose }) => state === "queued" && purpose !== "marks",
  );
  return queued && tasks.lifecycle.holdsCheck(laneOf(task), task.agent ?? "", queued.purpose);
}
