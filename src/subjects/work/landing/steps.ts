import type { Reader } from "../../../ground/ledger/sql.ts";
import { DEFAULT_AUTHOR } from "../../../ground/protocol/attempt-spec.ts";
import { ColibriError, hasCode, messageOf } from "../../../ground/protocol/errors.ts";
import { landingLane } from "../../dispatch/attended.ts";
import { findTask, laneOf, requestOf, type TaskRow, taskByNo, workOf } from "../../tasks/row.ts";
import { feedbackOn } from "../../tasks/settling.ts";
import { deliverReply } from "../../tasks/steering.ts";
import { type Draft, submit } from "../../tasks/submit.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import { updateWork } from "../../tasks/updates.ts";
import { verifyOf } from "../../tasks/view.ts";
import { contains, hasCommit, mirrorOf, pinCommit } from "../mirror/mirror.ts";
import { movesSubmodules, pinSubmodules } from "../mirror/submodules.ts";
import { fastForward, headOf, merge } from "./merging.ts";
import { checkKey, type LandingRow, updateLanding } from "./row.ts";

/** Someone is waiting for a landing, so its check takes the next free slot. */
const CHECK_PRIORITY = 1000;

function taskAsAsked(reader: Reader, landing: LandingRow): TaskRow {
  const task = taskByNo(reader, landing.task);
  if (task.status === "done" && workOf(task).head === landing.head) return task;
  throw new ColibriError("CONFLICT", `Task ${task.id} was reopened after its landing was asked for.`);
}

/**
 * Takes a landing to its end, or to a check that it must wait for. Each step looks at the repository as it is, so one
 * that a crash cut short is simply taken again.
 */
export async function advance(tasks: Tasks, landing: LandingRow): Promise<void> {
  try {
    await step(tasks, landing);
  } catch (error) {
    if (hasCode(error, "DISCONNECTED") || hasCode(error, "STORAGE_FULL")) throw error;
    const detail = `Not landed on ${landing.target}. ${messageOf(error)}`;
    await tasks.ledger.write((tx) => updateLanding(tx, landing.no, { state: "refused", detail }));
  }
}

async function step(tasks: Tasks, landing: LandingRow): Promise<void> {
  const { ledger } = tasks;
  const { no, repo, target, head } = landing;
  const mirror = mirrorOf(tasks.paths, repo);
  const landed = (detail: string): Promise<void> =>
    ledger.write((tx) => updateLanding(tx, no, { state: "landed", detail }));

  const onto = await headOf(repo, target);
  await pinCommit(mirror, repo, onto);
  if (await contains(mirror, onto, head)) return landed(`Its work is on ${target}.`);
  if (!(await hasCommit(mirror, head))) throw new Error("Its work is no longer kept (retention.mirror_age).");
  await pinSubmodules(mirror, repo, onto);
  const task = taskAsAsked(ledger, landing);
  if (landing.merged === null || landing.onto !== onto) return mergeOnto(tasks, landing, task, onto);

  const checker = landing.check_task === null ? undefined : taskByNo(ledger, landing.check_task);
  const check = checker && workOf(checker).check;
  if (checker?.reason === "verify_failed" && check) {
    const problem = `Merged with ${target}, it fails its check (colibri show ${checker.id}).`;
    return sendBack(tasks, landing, onto, problem, feedbackOn(check));
  }
  if (checker && checker.status !== "done") {
    throw new Error(`Its check did not run to the end. ${checker.detail ?? `Task ${checker.id} was cancelled.`}`);
  }
  await fastForward(repo, mirror, target, onto, landing.merged);
  const checked = checker ? "The check passed on the result." : "It has no check.";
  // Until the checkout's submodules follow, the user's next `git commit -a` would undo the change.
  const follow = (await movesSubmodules(mirror, onto, landing.merged))
    ? " It changes a submodule, so run: git submodule update --init --recursive"
    : "";
  return landed(`Landed on ${target} as ${landing.merged.slice(0, 8)}. ${checked}${follow}`);
}

async function mergeOnto(tasks: Tasks, landing: LandingRow, task: TaskRow, onto: string): Promise<void> {
  const { no, repo, target, head } = landing;
  const { author = DEFAULT_AUTHOR, timeoutSeconds } = requestOf(task);
  const message = `Merge: ${task.title}\n\nColibri-Task: ${task.id}\n`;
  const mirror = mirrorOf(tasks.paths, repo);
  const result = await merge(mirror, { onto, head, message, author });
  if ("conflicts" in result) {
    const problem = `It conflicts with ${target} in: ${result.conflicts.join(", ")}.`;
    return sendBack(tasks, landing, onto, problem, "Resolve the conflicts, keeping the intent of both sides.");
  }
  // This also makes sure that the target never names a submodule's commit which the checkout cannot get.
  await pinSubmodules(mirror, repo, result.commit);
  const verify = verifyOf(tasks, task);
  const draft: Draft = {
    title: `Check ${task.id} merged onto ${target}`,
    key: checkKey(landing, result.commit),
    priority: CHECK_PRIORITY,
    kind: "run",
    lane: landingLane(repo),
    request: { base: result.commit, author, command: ["true"], verify, timeoutSeconds },
  };
  return tasks.ledger.write((tx) => {
    const checker = verify && findTask(tx, submit(tasks, tx, draft).task.id);
    updateLanding(tx, no, { state: "checking", onto, merged: result.commit, check_task: checker ? checker.no : null });
  });
}

/** The task's next attempt starts by merging the target in. */
function sendBack(tasks: Tasks, landing: LandingRow, onto: string, problem: string, advice: string): Promise<void> {
  return tasks.ledger.write((tx) => {
    const task = taskAsAsked(tx, landing);
    if (laneOf(task).by !== "agent") throw new Error(`${problem} It has no agent to go back to.`);
    updateWork(tx, task, { merge: [onto], base: onto });
    const moved = `Your work could not be landed on ${landing.target}, whose head has now been merged into your branch.`;
    deliverReply(tasks, tx, task, `${moved}\n\n${advice}`);
    const detail = `${problem} It went back to its agent; land it again once it is done.`;
    updateLanding(tx, landing.no, { state: "returned", detail });
  });
}
