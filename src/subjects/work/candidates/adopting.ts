// The chosen candidate's work becomes a revision of its task, which from then on is a task like any other.

import { existsSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { removeTree } from "../../../ground/host/files.ts";
import { run } from "../../../ground/host/run.ts";
import { carriedParts } from "../../../ground/host/tar.ts";
import { taskDirectory } from "../../../ground/host/task-directory.ts";
import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { Choice } from "../../../ground/protocol/candidates.ts";
import { isFinished } from "../../../ground/protocol/statuses.ts";
import { attemptsOf } from "../../tasks/attempt-row.ts";
import { candidatesOf, takeOverFrom } from "../../tasks/candidates.ts";
import { move } from "../../tasks/move.ts";
import { type TaskRow, taskByNo, workOf } from "../../tasks/row.ts";
import { cancel } from "../../tasks/steering.ts";
import { appendTranscript } from "../../tasks/transcript.ts";
import { forgetConversation } from "../../tasks/updates.ts";
import { branchOf } from "../heads/branches.ts";
import { change, moveHead, Overtaken, type TaskInHand } from "../heads/site.ts";
import { keepFor, withMirror } from "../mirror/mirror.ts";
import { changesIn, closingIn, includedIn, newestRevision, type RevisionRow } from "../revisions/row.ts";
import type { Workshop } from "../workshop.ts";

/**
 * Gives the task a copy of the candidate's conversation, and says whether that worked. A harness finds a conversation
 * by the workspace's path, which only bubblewrap keeps the same. Without one the agent is given a recap.
 */
async function copyConversation(shop: Workshop, site: TaskInHand, candidate: TaskRow): Promise<boolean> {
  const { ledger, paths } = shop.tasks;
  const [from, to] = [taskDirectory(paths.state, candidate.id), taskDirectory(paths.state, site.task.id)];
  const last = attemptsOf(ledger, candidate).find(({ role }) => role === "work");
  if (candidate.conversation === null || last?.confinement !== "bubblewrap" || !existsSync(from.home)) return false;
  const staging = join(to.root, "incoming");
  const parts = carriedParts(true);
  removeTree(staging);
  mkdirSync(staging, { recursive: true, mode: 0o700 });
  try {
    const present = parts.filter((part) => existsSync(from[part]));
    if ((await run(["cp", "-a", ...present.map((part) => from[part]), staging])).exitCode !== 0) return false;
    await change(shop, site, forgetConversation);
    if (taskByNo(ledger, site.task.no).live_attempt !== null) throw new Overtaken();
    for (const path of [...parts.map((part) => to[part]), to.counts]) removeTree(path);
    for (const part of present) renameSync(join(staging, part), to[part]);
    return true;
  } finally {
    removeTree(staging);
  }
}

/** Hands a candidate's revision in for its task. `confirm` throws if the choice no longer stands. */
export async function adopt(
  shop: Workshop,
  site: TaskInHand,
  revision: RevisionRow,
  choice: Choice,
  confirm: (tx: Tx, task: TaskRow) => void,
): Promise<void> {
  const { tasks } = shop;
  const { root, base, head } = revision;
  await withMirror(site.mirror, () => keepFor(site.mirror, site.task.id, [root, base, head]));
  const resumes = await copyConversation(shop, site, taskByNo(tasks.ledger, revision.task));
  await change(shop, site, (tx, task) => {
    confirm(tx, task);
    const candidate = taskByNo(tx, revision.task);
    const { rejected, branch, tips, adoptions = [] } = workOf(task);
    const number = (newestRevision(tx, task.no)?.number ?? 0) + 1;
    takeOverFrom(tx, task, candidate, resumes ? candidate.conversation : null);
    moveHead(tx, task, {
      ...{ root, base, head, choice, changes: changesIn(revision) },
      ...{ checkpoint: undefined, onto: undefined, rejected: undefined, rounds: undefined, byHand: undefined },
      adoptions: [...adoptions, { candidate: candidate.id, at: tx.now, revision: number }],
      objections: undefined,
      includes: includedIn(tx, revision).map(({ no, within }) => ({ revision: no, within: within === 1 || undefined })),
      // A branch that was deleted comes back.
      tips: rejected?.deleted && branch ? { ...tips, [branch]: { at: "" } } : tips,
      escalations: workOf(candidate).escalations,
      news: [`Your work is now on the branch ${branchOf(task)}, in a fresh checkout.`],
      handIn: { ...closingIn(revision), by: "agent", adopts: revision.no },
    });
    appendTranscript(tasks, tx, { task: task.no, number: task.attempts }, { type: "note", text: choice.why }, tx.now);
    tx.emit("candidate.chosen", { taskId: task.id, choice });
    move(tasks, tx, task, { status: "started" });
    // They would spend from its budget on work that nobody waits for.
    for (const other of candidatesOf(tx, task)) if (!isFinished(other.status)) cancel(tasks, tx, other);
  });
}
