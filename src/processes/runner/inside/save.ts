import { existsSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { LFS_REF } from "../../../ground/host/given.ts";
import { WORK_REF } from "../../../ground/protocol/attempt-spec.ts";
import type { Checkpoint } from "../../../ground/protocol/revision.ts";
import { guardCopies } from "./copied.ts";
import { askGit, git, gitInto, succeeds, useCopyOfIndex } from "./git.ts";
import { lfsCommit } from "./lfs.ts";
import { setAside, unsavedFiles } from "./loose-ends.ts";
import type { Copies } from "./pasted.ts";
import { type Clone, initRepository } from "./repository.ts";
import { stageEverything, whileReadable } from "./stage.ts";
import { fetchedCommits } from "./submodules.ts";
import { takeSurroundings } from "./surroundings.ts";

interface Save extends Clone, Copies {
  /** The user's commit beneath the work, where the task's own change starts, and where HEAD was at first. */
  base: string;
  from: string;
  firstHead: string;
  message: string;
  /** Commit the work. Otherwise it is a checkpoint, and the agent's HEAD, index and files stay as they are. */
  handIn: boolean;
  /** `start` is a checkpoint, which the daemon must hear is over even if the files are the same. */
  wasCheckpoint: boolean;
  /** What to call the bundle, which is written to the temp directory. */
  bundle: string;
}

export interface Saved {
  /** False when there is nothing new since `start`. */
  bundled: boolean;
  checkpoint?: Checkpoint;
  /** Submodules that hold work, which the bundle lacks. */
  leftIn: string[];
  /** For work that is handed in: files that git leaves out of it. */
  unsaved?: string[];
  /** Work was handed in, and a branch or stash has more, which a new workspace would not be given. */
  leftAside?: boolean;
}

/** Saves whatever is in the workspace, on top of wherever the agent left HEAD, and bundles it. */
export function save(request: Save): Saved {
  const { from, start, message, handIn } = request;
  repair(request);
  if (!handIn) useCopyOfIndex();
  const { keepOut, isInHistory } = guardCopies(request);
  keepOut();
  // An index with conflicts in it has no tree.
  const staged = handIn ? undefined : askGit(["write-tree"]);
  const leftIn = whileReadable(() => stageEverything(request));
  keepOut();
  const tree = git(["write-tree"]);

  const own = git(["rev-parse", "HEAD"]);
  // An agent that went back beyond its base has made a change too, which is one to that base.
  const wentBack = own !== from && own !== request.firstHead && succeeds(["merge-base", "--is-ancestor", own, from]);
  const parent = wentBack ? from : isInHistory(own) ? request.firstHead : own;
  const parentTree = git(["rev-parse", `${parent}^{tree}`]);
  const onParent = (files: string): string =>
    files === parentTree ? parent : git(["commit-tree", files, "-p", parent], message);
  const head = onParent(tree);
  if (handIn && head !== own) {
    git(["update-ref", "HEAD", head]);
    succeeds(["merge", "--quit"]);
  }

  const { branches, stashes } = setAside((commit) => !isInHistory(commit));
  const index = staged === undefined || staged === parentTree ? undefined : staged === tree ? head : onParent(staged);
  const branch = askGit(["symbolic-ref", "--quiet", "HEAD"])?.replace(/^refs\/heads\//, "");
  const aside = [...Object.values(branches), ...stashes];
  const unsaved = handIn ? unsavedFiles() : undefined;
  const leftAside = handIn && hasWorkAside(head);
  const isAsItWas = head === start && aside.length === 0 && branch === request.branch && !request.wasCheckpoint;
  if (isAsItWas) return { bundled: false, leftIn, unsaved, leftAside };
  writeBundle(request, head, [...aside, ...(index ? [index] : [])]);
  return {
    bundled: true,
    checkpoint: handIn ? undefined : { head: parent, index, branch, branches, stashes },
    leftIn,
    unsaved,
    leftAside,
  };
}

/** It counts branches and stashes that may not be saved, too. */
function hasWorkAside(head: string): boolean {
  const { branches, stashes } = setAside((commit) => !succeeds(["merge-base", "--is-ancestor", commit, head]));
  return Object.keys(branches).length + stashes.length > 0;
}

/** `git bundle` would need a ref for each commit, which the agent could find. */
function writeBundle({ base, start, bundle }: Save, head: string, aside: string[]): void {
  const fetched = fetchedCommits();
  const others = [...aside, ...fetched.map(({ commit }) => commit)];
  const file = join(tmpdir(), bundle);
  const refs = [`${head} ${WORK_REF}`, ...others.map((commit, index) => `${commit} refs/colibri/aside/${index}`)];
  const known = [base, start, ...fetched.flatMap(({ pinned }) => pinned ?? [])];
  const wanted = [head, ...others, ...known.map((commit) => `^${commit}`)];
  const lfs = lfsCommit([head, ...aside, `^${base}`, `^${start}`]);
  if (lfs) {
    refs.push(`${lfs} ${LFS_REF}`);
    wanted.push(lfs);
  }
  writeFileSync(file, `# v2 git bundle\n${refs.join("\n")}\n\n`);
  gitInto(
    file,
    ["pack-objects", "--quiet", "--revs", "--stdout", "--delta-base-offset"],
    `${wanted.join("\n")}\n`,
    fetched.map(({ objects }) => objects),
  );
}

/** Nothing else is running by now, so any lock is stale. The agent may also have removed or replaced the repository. */
export function repair(clone: Clone & Pick<Save, "base" | "firstHead">): void {
  if (existsSync(".git/HEAD")) {
    for (const lock of new Bun.Glob("**/*.lock").scanSync({ cwd: ".git", absolute: true })) rmSync(lock);
  }
  if (succeeds(["merge-base", "HEAD", clone.base])) return;
  const isGone = !existsSync(".git/HEAD");
  if (isGone) rmSync(".git", { recursive: true, force: true });
  initRepository(clone);
  if (isGone) takeSurroundings(clone);
  git(["update-ref", "HEAD", clone.firstHead]);
  git(["read-tree", clone.start]);
}
