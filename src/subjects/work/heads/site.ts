import { join } from "node:path";
import { seal } from "../../../ground/host/sealing.ts";
import { taskDirectory } from "../../../ground/host/task-directory.ts";
import type { Tx } from "../../../ground/ledger/ledger.ts";
import { DEFAULT_AUTHOR } from "../../../ground/protocol/attempt-spec.ts";
import type { Closing } from "../../../ground/protocol/revision.ts";
import { move } from "../../tasks/move.ts";
import type { TaskRow, Work } from "../../tasks/row.ts";
import { laneOf, requestOf, taskByNo, workOf } from "../../tasks/row.ts";
import { updateWork } from "../../tasks/updates.ts";
import type { Person } from "../mirror/applying.ts";
import { mirrorOf } from "../mirror/mirror.ts";
import { closingIn, newestRevision } from "../revisions/row.ts";
import type { Workshop } from "../workshop.ts";

/** A task as it was last read, with the repositories that hold its work. */
export interface TaskInHand {
  task: TaskRow;
  source: string;
  mirror: string;
}

/** Thrown when a task has changed under work that was being done for it, which must then start again. */
export class Overtaken extends Error {}

export function siteOf({ tasks }: Workshop, no: number): TaskInHand {
  const task = taskByNo(tasks.ledger, no);
  const source = laneOf(task).repo ?? "";
  return { task, source, mirror: mirrorOf(tasks.paths, source) };
}

export const authorOf = (task: TaskRow): Person => requestOf(task).author ?? DEFAULT_AUTHOR;

/** Records what git work came to, unless the task is no longer as that work found it. */
export async function change(shop: Workshop, site: TaskInHand, apply: (tx: Tx, task: TaskRow) => void): Promise<void> {
  const { no, status, live_attempt, work } = site.task;
  site.task = await shop.tasks.ledger.write((tx) => {
    const task = taskByNo(tx, no);
    if (task.status !== status || task.live_attempt !== live_attempt || task.work !== work) throw new Overtaken();
    apply(tx, task);
    return taskByNo(tx, no);
  });
}

/** Records what holds whatever else has happened to the task. */
export async function note(shop: Workshop, site: TaskInHand, update: (work: Work) => Work): Promise<void> {
  site.task = await shop.tasks.ledger.write((tx) => {
    const task = taskByNo(tx, site.task.no);
    updateWork(tx, task, update(workOf(task)));
    return task;
  });
}

/** Changes a task's work from outside its workspace, which then follows at the next attempt. */
export function moveHead(tx: Tx, task: TaskRow, update: Work): void {
  updateWork(tx, task, { ...update, generation: (workOf(task).generation ?? 0) + 1 });
}

/** Has work handed in anew. What was said of the last revision still holds if the work goes `onFromThere`. */
export function restate(tx: Tx, task: TaskRow, by: "operator" | "colibri", onFromThere: boolean): void {
  const previous = newestRevision(tx, task.no);
  const unfinished: Closing = {
    outcome: "partial",
    summary: "Its agent had not finished, and the operator has added to its work.",
    stated: true,
  };
  const said = previous && onFromThere ? closingIn(previous) : unfinished;
  updateWork(tx, task, { handIn: { ...said, message: undefined, by }, rejected: undefined });
}

/** Sends finished work through its checks again, as a new revision. */
export function handInAgain(shop: Workshop, tx: Tx, task: TaskRow, by: "operator" | "colibri"): void {
  restate(tx, task, by, task.status === "done" || workOf(task).checkpoint === undefined);
  move(shop.tasks, tx, task, { status: "started" });
}

/** A workspace is named only once it is sealed. One whose runner never reported, or from format 10, is not yet. */
export async function sealIfAtRest(shop: Workshop, task: TaskRow): Promise<TaskRow> {
  if (task.attempts === 0 || task.kind === "board") return task;
  const { ledger, log, paths } = shop.tasks;
  const { repo } = laneOf(task);
  const atRest = (): boolean => {
    const { live_attempt, attempts, status } = taskByNo(ledger, task.no);
    return live_attempt === null && attempts === task.attempts && (repo !== undefined || status !== "started");
  };
  await seal(taskDirectory(paths.state, task.id), repo && join(mirrorOf(paths, repo), "objects"), atRest).catch(
    (error: unknown) => log.error("Could not seal a workspace", error, { task: task.id }),
  );
  return task;
}
