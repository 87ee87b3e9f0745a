// A runner puts what its agent hands in through the repository's commit hooks. A check does so for all the rest.

import { repoConfig } from "../../../ground/config/repo-config.ts";
import { findHooks } from "../../../ground/host/commit-hooks.ts";
import type { RepoSpec } from "../../../ground/protocol/attempt-spec.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { Closing, Revision } from "../../../ground/protocol/revision.ts";
import { isFinished } from "../../../ground/protocol/statuses.ts";
import { isCandidate } from "../../tasks/candidates.ts";
import { isBeingReviewed, laneOf, type TaskRow } from "../../tasks/row.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import { checkByNo, problemOf, queueCheck, resultOf } from "../checks/queue.ts";
import { untilEnded } from "../checks/running.ts";
import type { Workshop } from "../workshop.ts";
import { changesIn, closingIn, earlierMessage, newestRevision } from "./row.ts";

type Hooks = RepoSpec["hooks"];

/** What a runner needs in order to put a task's work through the hooks, unless they are turned off. */
export function hooksFor({ config }: Tasks, task: TaskRow, message: string | undefined): Hooks {
  const { commit_hooks = true, history = "squash" } = repoConfig(config.current, laneOf(task).repo) ?? {};
  // A subtask's work goes through them as part of its parent's.
  if (!commit_hooks || (task.parent !== null && !isCandidate(task))) return undefined;
  return { message, everyCommit: history !== "squash" };
}

/** The same for a check, which is not worth starting unless the checkout has such hooks. */
async function hooksForCheck(
  tasks: Tasks,
  task: TaskRow,
  message: string | undefined,
  messageOnly: boolean,
): Promise<Hooks> {
  const hooks = hooksFor(tasks, task, message);
  if (!hooks || !(await findHooks(laneOf(task).repo ?? "", messageOnly))) return undefined;
  return messageOnly ? { message, messageOnly, everyCommit: false } : hooks;
}

/**
 * For a revision that no runner handed in, as a long-lived agent's is not. The operator's own git has seen their files,
 * but not the whole's message.
 */
export async function hooksOwed(tasks: Tasks, task: TaskRow, by: Revision["by"], closing: Closing): Promise<Hooks> {
  const wasSeen = by !== "colibri" && by !== "operator" && task.kind !== "session";
  if (closing.outcome !== "finished" || wasSeen) return undefined;
  const hooks = await hooksForCheck(tasks, task, closing.message, by !== "colibri");
  // Nothing has seen the commits that a long-lived agent made itself.
  return hooks && by === "agent" ? { ...hooks, ...hooksFor(tasks, task, closing.message) } : hooks;
}

/**
 * Puts the message with which the operator accepts a task to the hooks, unless they have seen it: the one `given`, or
 * that of work which no agent called finished. Gives the former as they left it, and throws if they refuse either.
 */
export async function vetMessage(
  shop: Workshop,
  task: TaskRow,
  given: string | undefined,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { tasks } = shop;
  const { ledger, lifecycle } = tasks;
  const revision = newestRevision(ledger, task.no);
  const isAtRest = isFinished(task.status) || isBeingReviewed(task);
  if (!revision || !isAtRest || revision.state === "landed" || changesIn(revision).files === 0) return given;
  const wasSkipped = closingIn(revision).outcome !== "finished";
  const isUnseen = given === undefined ? wasSkipped && revision.accepted_at === null : given !== revision.message;
  const hooks = isUnseen && (await hooksForCheck(tasks, task, given ?? earlierMessage(revision), true));
  if (!hooks) return given;

  const cannot = (detail = ""): ColibriError =>
    new ColibriError("UNAVAILABLE", `The commit hooks could not be run on the message of task ${task.id}. ${detail}`);
  const held = lifecycle.holdsCheck(laneOf(task), task.agent ?? "", "landing");
  if (held && held.reason !== "capacity") throw cannot(held.detail);
  const { root, base, head } = revision;
  const no = await ledger.write((tx) =>
    queueCheck(tasks, tx, {
      task: task.no,
      purpose: "landing",
      command: "",
      root,
      base,
      head,
      hooks: JSON.stringify(hooks),
    }),
  );
  await untilEnded(shop, no, signal);
  const row = checkByNo(ledger, no);
  const [result, problem] = [resultOf(row), problemOf(row)];
  // A stored message counts as the operator's, and may be published. This one may be the task's title.
  if (result) return given === undefined ? undefined : result.output;
  if (problem?.reason !== "hook_failed") throw cannot(problem?.detail);
  const refusal = `The repository's commit hooks refuse the message of task ${task.id}. Give another with -m.`;
  throw new ColibriError("CONFLICT", `${refusal}\n\n${problem.detail}`);
}
