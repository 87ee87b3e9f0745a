import { git } from "../../../ground/host/git.ts";
import { pushCommit } from "../../../ground/host/pushing.ts";
import { stripSecrets } from "../../../ground/host/secrets.ts";
import { ColibriError, messageOf } from "../../../ground/protocol/errors.ts";
import { pinFiltered } from "../filters/showing.ts";
import type { TaskInHand } from "../heads/site.ts";
import { hasCommit, pinCommit } from "../mirror/mirror.ts";

const DEADLINE_MS = 10 * 60_000;

/** Talks to a remote from the user's repository, which has its address and the way to its credentials. */
function reach({ source }: TaskInHand, remote: string, args: string[]): Promise<string> {
  return git(source, args, { timeoutMs: DEADLINE_MS }).catch((error: unknown) => {
    throw new ColibriError("UNAVAILABLE", `The remote ${remote} could not be read. ${stripSecrets(messageOf(error))}`);
  });
}

/** Brings a remote's commit into the mirror. No ref of the user's moves. */
export async function fetchFrom(site: TaskInHand, remote: string, commit: string): Promise<void> {
  const { mirror, source } = site;
  const bare = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];
  if (!(await hasCommit(source, commit))) await reach(site, remote, ["fetch", ...bare, "--", remote, commit]);
  await pinCommit(mirror, source, commit);
  await pinFiltered(mirror, source, commit);
}

/** Where a remote has a branch now, if it has it. That commit is then in the mirror. */
export async function remoteTip(site: TaskInHand, remote: string, branch: string): Promise<string | undefined> {
  const listed = await reach(site, remote, ["ls-remote", "--heads", "--", remote, `refs/heads/${branch}`]);
  const tip = listed
    .split("\n")
    .find((line) => line.endsWith(`\trefs/heads/${branch}`))
    ?.split("\t")[0];
  if (tip) await fetchFrom(site, remote, tip);
  return tip;
}

/** Never by force, so nobody's commits are overwritten. */
export async function pushTo({ source }: TaskInHand, remote: string, branch: string, commit: string): Promise<void> {
  const { exitCode, stderr } = await pushCommit(
    source,
    { remote, branch, commit, flags: ["--quiet"] },
    { timeoutMs: DEADLINE_MS },
  );
  if (exitCode !== 0)
    throw new ColibriError("UNAVAILABLE", `${branch} was not pushed to ${remote}: ${stripSecrets(stderr.trim())}`);
}
