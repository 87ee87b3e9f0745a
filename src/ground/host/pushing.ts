import { askGit, tryGit } from "./git.ts";
import type { RunOptions, RunResult } from "./run.ts";

export interface Push {
  remote: string;
  /** A commit, or a ref of the repository's. */
  commit: string;
  branch: string;
  flags?: string[];
}

/** The remote that a branch follows. */
export const remoteOf = async (repository: string, branch: string): Promise<string> =>
  (await askGit(repository, ["config", `branch.${branch}.remote`])) ?? "origin";

/** Pushes one branch and nothing else. Hooks are off, so the content of its LFS files is sent first, as LFS's hook would. */
export async function pushCommit(repository: string, push: Push, options?: RunOptions): Promise<RunResult> {
  const { remote, commit, branch, flags = [] } = push;
  const usesLfs = await askGit(repository, [
    "grep",
    "-q",
    "-F",
    "filter=lfs",
    commit,
    "--",
    ":(glob)**/.gitattributes",
  ]);
  if (usesLfs !== undefined && !flags.includes("--dry-run")) {
    const sent = await tryGit(repository, ["lfs", "push", "--", remote, commit], options);
    if (sent.exitCode !== 0) return sent;
  }
  const only = ["--no-follow-tags", "--recurse-submodules=no"];
  return tryGit(repository, ["push", ...only, ...flags, "--", remote, `${commit}:refs/heads/${branch}`], options);
}
