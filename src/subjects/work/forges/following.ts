import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { Reader } from "../../../ground/ledger/sql.ts";
import { ColibriError, hasCode } from "../../../ground/protocol/errors.ts";
import { announce } from "../../tasks/move.ts";
import { taskByNo, workOf } from "../../tasks/row.ts";
import { tellDependants } from "../heads/basis.ts";
import { siteOf } from "../heads/site.ts";
import { insertLanding } from "../landing/row.ts";
import { markLanded, reject } from "../revisions/decisions.ts";
import { newestRevision, revisionByNo, updateRevision } from "../revisions/row.ts";
import type { Workshop } from "../workshop.ts";
import type { RemotePull } from "./forge.ts";
import { forgeOf } from "./projects.ts";
import { publish } from "./publishing.ts";
import { fetchFrom, remoteTip } from "./remotes.ts";
import { type PullInHand, returnFeedback } from "./rounds.ts";
import { openPulls, type PullRow, updatePull } from "./row.ts";

const hasLanded = (reader: Reader, { task, revision }: PullRow): boolean =>
  revisionByNo(reader, revision ?? 0).state === "landed" || newestRevision(reader, task)?.state === "landed";

/** Work that the pull request never held is an ordinary revision again. */
function end(shop: Workshop, tx: Tx, pull: PullRow, state: "merged" | "closed"): void {
  updatePull(tx, pull, { state, problem: null });
  const newest = newestRevision(tx, pull.task);
  if (newest?.state === "proposed") updateRevision(tx, newest.no, { state: "open" });
  const task = taskByNo(tx, pull.task);
  announce(shop.tasks, tx, task, task.status);
}

async function takeMerge(
  shop: Workshop,
  proposal: PullInHand,
  { base, head, mergedAs = head, url }: RemotePull,
): Promise<void> {
  const { pull } = proposal;
  // Work that builds on it is carried over to this commit. The merge holds even if that cannot be had.
  await fetchFrom(proposal, pull.remote, mergedAs).catch((error: unknown) =>
    shop.tasks.log.error("Could not fetch a merge", error, { url }),
  );
  await shop.tasks.ledger.write((tx) => {
    const revision = revisionByNo(tx, pull.revision ?? 0);
    markLanded(shop, tx, revision, mergedAs);
    insertLanding(tx, revision, {
      target: pull.target,
      state: "landed",
      merged: mergedAs,
      detail: `Merged into ${base} in ${url}`,
    });
    end(shop, tx, pull, "merged");
    tellDependants(shop, tx, taskByNo(tx, pull.task));
    tx.afterCommit(() => shop.tendSoon(pull.task));
  });
}

/** Closing a pull request whose task has landed would bury what others have pushed to it since the last look. */
async function requireNothingNew(proposal: PullInHand): Promise<void> {
  const { fork, branch, tip, next } = proposal.pull;
  const now = await remoteTip(proposal, fork, branch);
  if (now === undefined || now === tip || now === next) return;
  throw new ColibriError(
    "CONFLICT",
    `Its task landed without the commits that someone pushed to ${branch}. Merge or close it yourself.`,
  );
}

/** Brings a pull request and its task into step, in both directions. Gives whether it holds the task's newest work. */
export async function follow(shop: Workshop, pull: PullRow, draft?: boolean): Promise<boolean> {
  const { ledger } = shop.tasks;
  const forge = await forgeOf(shop.tasks, pull.repo, pull.remote);
  const remote = pull.number === null ? undefined : await forge.read(pull.number);
  const proposal: PullInHand = { ...siteOf(shop, pull.task), pull, forge };
  const { task } = proposal;
  if (remote?.state === "merged") return takeMerge(shop, proposal, remote).then(() => false);
  if (remote && (remote.state === "closed" || workOf(task).rejected || hasLanded(ledger, pull))) {
    if (remote.state === "open" && !workOf(task).rejected) await requireNothingNew(proposal);
    if (remote.state === "open") await forge.edit(remote.number, { state: "closed" });
    await ledger.write((tx) => {
      const decision = {
        id: task.id,
        by: forge.url,
        closed: true,
        reason: `its pull request was closed: ${remote.url}`,
      };
      if (remote.state === "closed" && !hasLanded(tx, pull)) reject(shop, tx, taskByNo(tx, task.no), decision);
      end(shop, tx, pull, "closed");
    });
    return false;
  }
  // Someone has given it another base. A forge does so itself when the branch beneath is merged.
  const isOurs = (branch: string): boolean =>
    branch === pull.base || openPulls(ledger).some((one) => one.branch === branch);
  if (remote && pull.base === pull.target && !isOurs(remote.base))
    await ledger.write((tx) => updatePull(tx, pull, { target: remote.base }));
  if (task.status !== "done" || !(await publish(shop, proposal, remote, draft))) return false;
  if (remote) await returnFeedback(shop, proposal);
  return true;
}

/** How a pull request that was closed stands now. */
export async function readClosed({ tasks }: Workshop, pull: PullRow): Promise<RemotePull["state"]> {
  try {
    const forge = await forgeOf(tasks, pull.repo, pull.remote);
    return (await forge.read(pull.number ?? 0)).state;
  } catch (error) {
    // It has been deleted, or its remote has.
    if (hasCode(error, "NOT_FOUND") || hasCode(error, "INVALID_CONFIG")) return "closed";
    throw error;
  }
}

/**
 * Follows a closed pull request again if it has been reopened. That takes back the rejection which its closing caused,
 * and no decision of the operator's. A merge holds whatever they decided.
 */
export async function followIfReopened(shop: Workshop, pull: PullRow): Promise<void> {
  const { ledger } = shop.tasks;
  const state = hasLanded(ledger, pull) ? "closed" : await readClosed(shop, pull);
  if (state === "closed") return;
  await ledger.write((tx) => {
    const task = taskByNo(tx, pull.task);
    if (state === "open" && !workOf(task).rejected?.closed) return;
    updatePull(tx, pull, { state: "open" });
    if (state === "merged") return;
    reject(shop, tx, task, { id: task.id, by: pull.url ?? "", undo: true });
    const newest = newestRevision(tx, task.no);
    if (newest?.state === "open") updateRevision(tx, newest.no, { state: "proposed" });
    announce(shop.tasks, tx, task, task.status);
  });
  if (pull.state === "open") await follow(shop, pull);
}

/** Records why a pull request waits for the operator, or that it no longer does. They are told once. */
export async function noteProblem(shop: Workshop, pull: PullRow, problem: string | null): Promise<void> {
  if (problem === pull.problem || pull.state !== "open") return;
  await shop.tasks.ledger.write((tx) => {
    const task = taskByNo(tx, pull.task);
    if (problem && !pull.problem)
      tx.emit("alert", {
        topic: "pull",
        text: `The pull request of task ${task.id}, ${pull.url}, needs you. ${problem}`,
      });
    updatePull(tx, pull, { problem });
    announce(shop.tasks, tx, task, task.status);
  });
}
