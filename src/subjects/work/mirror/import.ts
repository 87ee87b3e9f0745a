import { askGit, git } from "../../../ground/host/git.ts";
import type { Ground } from "../../../ground/ledger/subject.ts";
import { WORK_REF } from "../../../ground/protocol/attempt-spec.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import { branchOf } from "../../dispatch/spec.ts";
import { laneOf, requestOf, type TaskRow, type Work, workOf } from "../../tasks/row.ts";
import { measureChanges } from "./changes.ts";
import { handOver } from "./handing-over.ts";
import { DURABLE, mirrorOf, withMirror } from "./mirror.ts";

const MAX_HEADER_BYTES = 1024 * 1024;

/**
 * Puts a bundle of a task's work on its branch in the user's repository. The bundle was made inside the sandbox, so
 * nothing in it is trusted. Importing it twice has the same result as once.
 */
export function importWork(ground: Ground, task: TaskRow, bundle: string, based?: string): Promise<Work> {
  const source = laneOf(task).repo ?? "";
  const mirror = mirrorOf(ground.paths, source);
  const work = workOf(task);
  const { base: pinned = "" } = requestOf(task);
  return withMirror(mirror, async () => {
    const head = await unbundle(mirror, bundle, task.id);
    const measuredFrom = based ?? work.base;
    const known = measuredFrom && (await askGit(mirror, ["rev-parse", "--verify", `${measuredFrom}^{commit}`]));
    const base = known || pinned;
    const changes = await measureChanges(mirror, base, head);
    await handOver(mirror, source, head, pinned);
    return { head, base, changes, branch: await publishBranch(source, task, head) };
  });
}

/** `git fetch` checks a bundle's objects only since git 2.46, so its pack goes through `index-pack` directly. */
async function unbundle(mirror: string, bundle: string, taskId: string): Promise<string> {
  const file = Bun.file(bundle);
  const start = Buffer.from(await file.slice(0, MAX_HEADER_BYTES).bytes());
  const headerEnd = start.indexOf("\n\n");
  const refs = [...start.toString("utf8", 0, Math.max(headerEnd, 0)).matchAll(/^([0-9a-f]{40,64}) (.+)$/gm)];
  const head = refs.find(([, , name]) => name === WORK_REF)?.[1];
  if (!head) throw new ColibriError("INVALID_REPO", "The bundle names no commit.");
  await git(mirror, [...DURABLE, "index-pack", "--stdin", "--fix-thin", "--strict"], {
    stdin: file.slice(headerEnd + 2),
  });
  await git(mirror, ["rev-parse", "--verify", `${head}^{commit}`]);
  // Other branches and stashes that the agent left are kept too, so that removing its workspace loses nothing.
  const updates = new Set(refs.map(([, commit]) => `update refs/tasks/${taskId}/${commit} ${commit}\n`));
  await git(mirror, [...DURABLE, "update-ref", "--stdin"], { stdin: Buffer.from([...updates].join("")) });
  return head;
}

/** Moves the task's branch, unless the user has it checked out or has committed to it: then it takes a new name. */
async function publishBranch(source: string, task: TaskRow, head: string): Promise<string> {
  const earlier = workOf(task);
  for (let count = 1; ; count++) {
    const branch = count === 1 ? (earlier.branch ?? branchOf(task)) : `${branchOf(task)}-${count}`;
    const ref = `refs/heads/${branch}`;
    const found = await git(source, ["for-each-ref", "--format=%(objectname) %(worktreepath)", ref]);
    const [current = "", checkedOut] = found.split(" ");
    if (current === head) return branch;
    if (current !== "" && (current !== earlier.head || checkedOut)) continue;
    await git(source, [...DURABLE, "update-ref", "-m", `colibri: task ${task.id}`, ref, head, current]);
    return branch;
  }
}
