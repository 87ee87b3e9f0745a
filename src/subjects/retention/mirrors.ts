import { join } from "node:path";
import { diskUse } from "../../ground/host/disk-use.ts";
import { entriesOf } from "../../ground/host/entries.ts";
import { askGit, git, tryGit } from "../../ground/host/git.ts";
import { withSubmodules } from "../../ground/host/submodules.ts";
import type { Ground } from "../../ground/ledger/subject.ts";
import type { Cleared } from "../../ground/protocol/methods/operations.ts";
import { isJustPinned, mirrorOf, withMirror } from "../work/mirror/mirror.ts";
import { type Needs, needsByRepo } from "./needs.ts";

const REPACK = ["repack", "-d", "-n", "--quiet", "--no-write-bitmap-index"];

/** Each task leaves loose objects and refs in its mirror, and each costs a disk block and slows every fetch. */
export async function packMirrors({ paths }: Ground): Promise<void> {
  for (const name of entriesOf(join(paths.state, "mirrors"))) {
    const mirror = join(paths.state, "mirrors", name);
    await withMirror(mirror, async () => {
      await tryGit(mirror, [...REPACK, "--geometric=2"]);
      await tryGit(mirror, ["pack-refs", "--all"]);
    });
  }
}

/** Gives nothing while the checkout cannot be read, since the mirror may then be the only copy. */
async function unneededRefs(mirror: string, source: string, needs: Needs): Promise<string[]> {
  const branches = await askGit(source, ["for-each-ref", "--format=%(refname:lstrip=3)", "refs/heads/colibri/"]);
  const refs = await askGit(mirror, ["for-each-ref", "--format=%(refname)", "refs/bases/", "refs/tasks/"]);
  if (branches === undefined || !refs) return [];
  const tasks = new Set([...needs.tasks, ...(branches.match(/^\w+/gm) ?? [])]);
  const commits = new Set(await withSubmodules(mirror, needs.commits));
  return refs.split("\n").filter((ref) => {
    const [, task = "", commit = ""] = /^refs\/(?:bases|tasks\/(\w+))\/(\w+)$/.exec(ref) ?? [];
    return !tasks.has(task) && !commits.has(commit) && !isJustPinned(commit);
  });
}

async function drop(mirror: string, refs: string[]): Promise<number> {
  const before = await diskUse(mirror);
  await git(mirror, ["update-ref", "--stdin"], { stdin: Buffer.from(refs.map((ref) => `delete ${ref}\n`).join("")) });
  await git(mirror, [...REPACK, "-a"]);
  await git(mirror, ["prune"]);
  return Math.max(0, before - (await diskUse(mirror)));
}

/** Drops the bases and saved work that no task can need any more, unless the checkout still has the task's branch. */
export async function pruneMirrors(ground: Ground, dryRun: boolean): Promise<Cleared> {
  const cleared = { count: 0, bytes: 0 };
  if (entriesOf(join(ground.paths.state, "mirrors")).length === 0) return cleared;
  for (const [source, needs] of await needsByRepo(ground)) {
    const mirror = mirrorOf(ground.paths, source);
    await withMirror(mirror, async () => {
      const refs = await unneededRefs(mirror, source, needs);
      cleared.count += refs.length;
      if (!dryRun && refs.length > 0) cleared.bytes += await drop(mirror, refs);
    });
  }
  return cleared;
}
