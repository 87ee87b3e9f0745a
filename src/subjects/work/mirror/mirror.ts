import { existsSync, mkdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import type { Paths } from "../../../ground/config/paths.ts";
import { askGit, git } from "../../../ground/host/git.ts";
import { isEmptyFile, syncAll } from "../../../ground/host/power-cuts.ts";
import { Turns } from "../../../ground/host/turns.ts";
import { completeCommit, copyPartial, promisorOf } from "./partial.ts";

/** Far longer than it takes for the task that a commit was pinned for to reach the ledger. */
const PIN_GRACE_MS = 3_600_000;

/** By commit, when it was last pinned, oldest first. */
const pinnedAt = new Map<string, number>();
const turns = new Turns();

/** Colibri's own bare copy of what tasks need from a checkout: their pinned bases and their saved work. */
export function mirrorOf(paths: Paths, source: string): string {
  return join(
    paths.state,
    "mirrors",
    `${basename(source).replace(/[^\w-]/g, "_")}-${Bun.SHA256.hash(source, "hex").slice(0, 12)}.git`,
  );
}

/** Runs `action` after those already asked for on this mirror. Two git writers would trip over each other's locks. */
export function withMirror<Value>(mirror: string, action: () => Promise<Value>): Promise<Value> {
  return turns.take(action, mirror);
}

export const hasCommit = async (repository: string, commit: string): Promise<boolean> =>
  (await askGit(repository, ["cat-file", "-e", `${commit}^{commit}`])) !== undefined;

export async function contains(repository: string, tip: string, commit: string): Promise<boolean> {
  return (await askGit(repository, ["merge-base", "--is-ancestor", commit, tip])) !== undefined;
}

export const isJustPinned = (commit: string): boolean =>
  performance.now() - (pinnedAt.get(commit) ?? -Infinity) < PIN_GRACE_MS;

/** Keeps a commit from being pruned while the task that needs it is on its way to the ledger. */
export function notePin(commit: string): void {
  pinnedAt.delete(commit);
  pinnedAt.set(commit, performance.now());
  for (const older of pinnedAt.keys()) {
    if (isJustPinned(older)) break;
    pinnedAt.delete(older);
  }
}

/** Copies a commit and its history into the mirror, where no rebase or prune in the checkout can take it away. */
export function pinCommit(mirror: string, source: string, commit: string): Promise<void> {
  const ref = `refs/bases/${commit}`;
  notePin(commit);
  return withMirror(mirror, async () => {
    // Git does not sync these, and takes a directory where they are empty for no repository.
    const vital = ["config", "HEAD"].map((name) => join(mirror, name));
    if (!existsSync(join(mirror, "objects")) || vital.some(isEmptyFile)) {
      mkdirSync(mirror, { recursive: true });
      for (const file of vital) rmSync(file, { force: true });
      const format = commit.length === 40 ? "sha1" : "sha256";
      await git(mirror, ["init", "--quiet", "--bare", "--template=", `--object-format=${format}`]);
      await syncAll(mirror, [...vital, mirror]);
    } else if (await askGit(mirror, ["rev-parse", "--quiet", "--verify", ref])) {
      return;
    }
    await copyObjects(mirror, source, [commit], commit);
    await git(mirror, ["update-ref", ref, commit]);
  });
}

/** Copies commits or tags with their history. Of a partial clone, only `whole` is sure to come with its files. */
export async function copyObjects(mirror: string, source: string, wanted: string[], whole?: string): Promise<void> {
  const remote = await promisorOf(source);
  if (remote && whole) await completeCommit(source, remote, whole);
  if (remote) await copyPartial(mirror, source, wanted);
  else await fetchCommit(mirror, source, wanted.join("\n"), ["--update-shallow"]);
  await syncAll(mirror, [join(mirror, "shallow")].filter(existsSync));
}

/** Brings over a commit's objects, or those of several on a line each, and changes no ref. */
export async function fetchCommit(into: string, from: string, commit: string, flags: string[] = []): Promise<void> {
  const local = ["-c", "protocol.version=2", "-c", "protocol.file.allow=always"];
  const bare = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];
  await git(into, [...local, "fetch", ...bare, ...flags, "--stdin", "--", from], {
    stdin: Buffer.from(`${commit}\n`),
  });
}

/** Keeps commits in the mirror for as long as their task's work is. It throws if any is not a commit. */
export async function keepFor(mirror: string, taskId: string, commits: (string | undefined)[]): Promise<void> {
  const updates = commits.flatMap((commit) =>
    commit ? `update refs/tasks/${taskId}/${commit} ${commit}^{commit}\n` : [],
  );
  await git(mirror, ["update-ref", "--stdin"], { stdin: Buffer.from([...new Set(updates)].join("")) });
}

export const mergeBase = (repository: string, one: string, other: string): Promise<string | undefined> =>
  askGit(repository, ["merge-base", one, other]);

export const treeOf = (repository: string, commit: string): Promise<string> =>
  git(repository, ["rev-parse", "--verify", `${commit}^{tree}`]);

/** Keeps a commit that was made in the mirror for a while. It must have the mirror's turn. */
export async function pinInMirror(mirror: string, commit: string): Promise<void> {
  notePin(commit);
  await git(mirror, ["update-ref", `refs/bases/${commit}`, commit]);
}
