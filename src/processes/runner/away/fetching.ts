import {
  appendFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { entriesOf } from "../../../ground/host/entries.ts";
import { removeTree } from "../../../ground/host/files.ts";
import { git } from "../../../ground/host/git.ts";
import { givenIn } from "../../../ground/host/given.ts";
import { syncTree } from "../../../ground/host/power-cuts.ts";
import { unpackTar } from "../../../ground/host/tar.ts";
import type { RepoSpec } from "../../../ground/protocol/attempt-spec.ts";
import type { OUTBOUND } from "../../../ground/protocol/away.ts";
import type { Result } from "../../../ground/protocol/methods.ts";
import type { Attempt } from "../attempt.ts";
import { fetchedHooks } from "../workspace/commit-hooks.ts";

const MOST_NAMED = 200;

/** Holds an empty file for each commit whose whole history is in this machine's mirror. */
const marksOf = (repo: RepoSpec): string => join(repo.mirror, "have");

function newestCommits(repo: RepoSpec): string[] {
  const addedAt = (commit: string): number => statSync(join(marksOf(repo), commit)).mtimeMs;
  return entriesOf(marksOf(repo))
    .map((commit) => ({ commit, at: addedAt(commit) }))
    .sort((a, b) => b.at - a.at)
    .slice(0, MOST_NAMED)
    .map(({ commit }) => commit);
}

/** Other runners share the mirror, so each step is one that can happen twice at once. */
async function addToMirror(repo: RepoSpec, pack: string, { commits, shallow }: Result<"attempt.pack">): Promise<void> {
  const { mirror, base } = repo;
  mkdirSync(dirname(mirror), { recursive: true });
  const staging = mkdtempSync(`${mirror}.`);
  try {
    if (!existsSync(mirror)) {
      const format = base.length === 40 ? "sha1" : "sha256";
      await git(staging, ["init", "--quiet", "--bare", "--template=", `--object-format=${format}`, "new"]);
      await syncTree(staging);
      await Promise.try(renameSync, join(staging, "new"), mirror).catch(
        (error) => existsSync(mirror) || Promise.reject(error),
      );
    }
    await git(mirror, ["index-pack", "--stdin"], { stdin: Bun.file(pack) });
    if (shallow !== "") {
      writeFileSync(join(staging, "shallow"), shallow, { flush: true });
      renameSync(join(staging, "shallow"), join(mirror, "shallow"));
    }
  } finally {
    removeTree(staging);
  }
  mkdirSync(marksOf(repo), { recursive: true });
  for (const commit of commits) writeFileSync(join(marksOf(repo), commit), "");
}

/** File by file, since other runners may be reading them. */
async function replaceGiven({ mirror }: RepoSpec, archive: string): Promise<void> {
  const staging = mkdtempSync(`${mirror}.`);
  await unpackTar(archive, staging);
  await syncTree(staging);
  for (const path of new Bun.Glob("**").scanSync(staging)) {
    const place = join(givenIn(join(mirror, "objects")), path);
    mkdirSync(dirname(place), { recursive: true });
    renameSync(join(staging, path), place);
  }
  removeTree(staging);
}

async function download({ daemon, directory, signal }: Attempt, file: (typeof OUTBOUND)[number]): Promise<string> {
  const path = join(directory.root, file);
  writeFileSync(path, "");
  for (let offset = 0; ; ) {
    signal.throwIfAborted();
    const chunk = Buffer.from((await daemon.call("attempt.download", { file, offset })).base64, "base64");
    if (chunk.length === 0) return path;
    appendFileSync(path, chunk);
    offset += chunk.length;
  }
}

/** Makes this machine look, to the rest of the runner, as the daemon's would. */
export async function fetchInputs(attempt: Attempt): Promise<void> {
  const { repo } = attempt.spec;
  // A node keeps a mirror by when it was last used.
  if (repo && existsSync(repo.mirror)) utimesSync(repo.mirror, new Date(), new Date());
  const packed = await attempt.daemon.call("attempt.pack", { have: repo ? newestCommits(repo) : [] });
  for (const file of packed.files) {
    const path = await download(attempt, file);
    if (file === "files.tar") await unpackTar(path, attempt.task.root);
    else if (file === "hooks.tar") await unpackTar(path, fetchedHooks(attempt));
    else if (repo && file === "given.tar") await replaceGiven(repo, path);
    else if (repo) await (file === "copies.tar" ? unpackTar(path, repo.source) : addToMirror(repo, path, packed));
    rmSync(path);
  }
}
