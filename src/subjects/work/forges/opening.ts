import { askGit } from "../../../ground/host/git.ts";
import { remoteOf } from "../../../ground/host/pushing.ts";
import type { Reader } from "../../../ground/ledger/sql.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { Landing } from "../../../ground/protocol/methods/work.ts";
import type { ParsedParams } from "../../../ground/protocol/methods.ts";
import { isBeingChecked, type TaskRow, taskByNo, workOf } from "../../tasks/row.ts";
import { branchOf } from "../heads/branches.ts";
import { Overtaken } from "../heads/site.ts";
import { tend } from "../heads/tending.ts";
import type { TakenRevision } from "../landing/plan.ts";
import { insertLanding, landingView, lastLanding } from "../landing/row.ts";
import { newestRevision, type RevisionRow, revisionByNo } from "../revisions/row.ts";
import type { Workshop } from "../workshop.ts";
import { follow, noteProblem, readClosed } from "./following.ts";
import { forgeOf } from "./projects.ts";
import { type PullRow, pullOf, startPull, updatePull } from "./row.ts";
import { titleOf } from "./wording.ts";

type Options = Pick<ParsedParams<"pull.open">, "into" | "remote" | "draft" | "message">;

/** A closed pull request is looked at only now and then, and may since have been reopened and merged. */
const wasMergedAfterAll = async (shop: Workshop, pull: PullRow | undefined): Promise<boolean> =>
  pull?.state === "closed" && (await readClosed(shop, pull)) === "merged";

/**
 * The branch of a pull request that was closed is built on, with all that is on it. That of one which was merged is
 * spent, and so is one that holds the work of a candidate that is no longer the chosen one.
 */
function branchAfter(reader: Reader, last: PullRow | undefined, task: TaskRow, revision: RevisionRow): string {
  const from = (number: number): string => `${branchOf(task)}-r${number}`;
  if (!last) return branchOf(task);
  if (last.state === "merged") return from(revision.number);
  const { adoptions = [], choice } = workOf(task);
  const replaced = adoptions.findLastIndex(({ candidate }) => candidate !== choice?.candidate);
  const chosenAt = replaced < 0 ? 0 : (adoptions[replaced + 1]?.revision ?? 0);
  const published = last.revision === null ? 0 : revisionByNo(reader, last.revision).number;
  return published < chosenAt ? from(chosenAt) : last.branch;
}

/** The task's open pull request, with its rounds allowed anew, or else a new one. */
async function prepare(shop: Workshop, { task, revision, target }: TakenRevision, options: Options): Promise<PullRow> {
  const { repo } = revision;
  const tracked = await remoteOf(repo, target);
  const isKnown = async (name: string): Promise<boolean> =>
    (await askGit(repo, ["remote", "get-url", "--", name])) !== undefined;
  const fork = options.remote ?? (await askGit(repo, ["config", "remote.pushDefault"])) ?? tracked;
  // Git would take an unknown name for a path.
  if (!(await isKnown(fork))) throw new ColibriError("INVALID_REPO", `${repo} has no remote named ${fork}.`);
  const remote = (await isKnown(tracked)) ? tracked : fork;
  const wasMerged = await wasMergedAfterAll(shop, pullOf(shop.tasks.ledger, task.no));
  return shop.tasks.ledger.write((tx) => {
    const last = pullOf(tx, task.no);
    const cost_before = task.cost_nanos;
    const asked = options.draft ? "draft" : "ready";
    if (last?.state === "merged" && last.revision === revision.no && last.target === target) return last;
    if (last && (last.state === "open" || wasMerged)) {
      updatePull(tx, last, { state: "open", rounds: 0, cost_before, target: options.into ?? last.target });
      return last;
    }
    const branch = branchAfter(tx, last, task, revision);
    const { tip = null, next = null, seen = "[]" } = (last?.branch === branch && last.fork === fork && last) || {};
    startPull(tx, { task: task.no, repo, asked, remote, fork, branch, target, tip, next, seen, cost_before });
    return pullOf(tx, task.no) as PullRow;
  });
}

/** Opens or updates a task's pull request. If others have pushed to it, this waits until their commits are checked. */
export async function propose(
  shop: Workshop,
  choice: TakenRevision,
  options: Options,
  signal: AbortSignal,
): Promise<Landing> {
  const { ledger, activity } = shop.tasks;
  const { task, target } = choice;
  const answer = (state: Landing["state"], detail: string): Promise<Landing> =>
    ledger.write((tx) => {
      const pull = pullOf(tx, task.no);
      if (pull?.asked) updatePull(tx, pull, { asked: null });
      return insertLanding(tx, newestRevision(tx, task.no) ?? choice.revision, { target, state, detail });
    });
  try {
    const pull = await prepare(shop, choice, options);
    const wasOpen = pull.state === "open";
    const isOver = (): boolean => pull.state === "merged" || pull.state === "closed";
    let holds = !isOver() && (await follow(shop, pull, options.draft));
    if (!holds && !isOver()) {
      await tend(shop, task.no);
      while (isBeingChecked(taskByNo(ledger, task.no))) await activity.next(task.no, signal);
      holds = await follow(shop, pull, options.draft);
    }
    if (wasOpen && !isOver() && options.message && choice.includedBy === undefined) {
      const forge = await forgeOf(shop.tasks, pull.repo, pull.remote);
      await forge.edit(pull.number ?? 0, { title: titleOf(options.message) });
    }
    await noteProblem(shop, pull, null);
    const last = (holds || pull.state === "merged") && lastLanding(ledger, revisionByNo(ledger, pull.revision ?? 0));
    if (last && last.state !== "refused") return landingView(ledger, last);
    if (holds) return answer("proposed", `Pull request: ${pull.url}`);
    if (isOver()) return answer("refused", `Its pull request was closed: ${pull.url}`);
    const then = pull.url ? `${pull.url} will be updated once it is done.` : "Propose it again once it is done.";
    return answer("returned", `It has other work to take in first. See: colibri show ${task.id}. ${then}`);
  } catch (error) {
    if (error instanceof Overtaken)
      return answer("refused", "The task changed meanwhile. Look again, and then propose it.");
    if (!(error instanceof ColibriError)) throw error;
    return answer("refused", error.message);
  }
}

/** Goes on with opening a pull request, after a stop of the daemon cut that short. */
export async function resumeOpening(shop: Workshop, pull: PullRow): Promise<void> {
  if (!(await follow(shop, pull, pull.asked === "draft")))
    throw new ColibriError("CONFLICT", "The task has changed since.");
}

export function abandonOpening({ tasks }: Workshop, pull: PullRow, problem: string): Promise<void> {
  return tasks.ledger.write((tx) => {
    const { id } = taskByNo(tx, pull.task);
    updatePull(tx, pull, { asked: null });
    const text = `The pull request of task ${id} was not opened. ${problem} To try again: colibri land ${id} --pr`;
    tx.emit("alert", { topic: "pull", text });
  });
}
