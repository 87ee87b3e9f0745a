import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { askGit, tryGit } from "../../../ground/host/git.ts";
import type { Ground } from "../../../ground/ledger/subject.ts";
import { DEFAULT_AUTHOR } from "../../../ground/protocol/attempt-spec.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import { mirrorOf, pinCommit } from "./mirror.ts";
import { pinSubmodules } from "./submodules.ts";

const MOST_NAMED = 3;

export interface PinnedBase {
  /** The real path of the top of the checkout. */
  path: string;
  base: string;
  /** Absent when no branch of the user's is checked out or named. */
  target?: string;
  author: { name: string; email: string };
  warnings?: string[];
}

const refuse = (cause: string): ColibriError => new ColibriError("INVALID_REPO", cause);

/** The first few paths in what `git status --porcelain` printed. */
function someOf(status: string): string {
  const paths = status.split("\n").map((line) => line.slice(3));
  return [...paths.slice(0, MOST_NAMED), ...(paths.length > MOST_NAMED ? ["…"] : [])].join(", ");
}

/** Finds the checkout that a configured name or an absolute path means. */
export async function resolveCheckout(ground: Ground, repo: string): Promise<string> {
  const { repos } = ground.config.current;
  const path = (Object.hasOwn(repos, repo) && repos[repo]?.path) || repo;
  if (!isAbsolute(path)) {
    const known = Object.keys(repos).join(", ") || "none";
    throw refuse(`${repo} is neither an absolute path nor a name under [repos] in the config, which has: ${known}.`);
  }
  if (!existsSync(path)) throw refuse(`${path} does not exist.`);
  if (!Bun.which("git")) throw refuse("git is not installed, or is not on the daemon's PATH.");
  const { exitCode, stdout, stderr } = await tryGit(path, ["rev-parse", "--show-toplevel"]);
  if (exitCode !== 0) throw refuse(`${path} is not a git checkout: ${stderr.trim()}`);
  return stdout.replace(/\n$/, "");
}

/** Records the commit that a task starts from, as it is now. The checkout is only read. */
export async function pinBase(ground: Ground, repo: string, revision?: string, named?: string): Promise<PinnedBase> {
  const path = await resolveCheckout(ground, repo);
  const [{ base, empty }, target, name, email, dirty] = await Promise.all([
    pinRevision(mirrorOf(ground.paths, path), path, revision ?? (named && `refs/heads/${named}`)),
    targetOf(path, revision, named),
    askGit(path, ["config", "user.name"]),
    askGit(path, ["config", "user.email"]),
    (revision ?? named) === undefined &&
      askGit(path, ["-c", "core.quotePath=false", "status", "--porcelain", "--no-renames"]),
  ]);
  const warnings = [
    dirty &&
      `${path} has uncommitted changes (${someOf(dirty)}). The task starts from ${base.slice(0, 8)}, without them.`,
    empty &&
      `These submodules are empty in ${path}, and so for the task: ${empty}. To fill them: git submodule update --init --recursive`,
  ].flatMap((warning) => warning || []);
  return {
    path,
    base,
    target,
    author: { name: name || DEFAULT_AUTHOR.name, email: email || DEFAULT_AUTHOR.email },
    warnings: warnings.length > 0 ? warnings : undefined,
  };
}

/** The branch that is named, else the one that the base is given as, else the one that is checked out. */
async function targetOf(path: string, revision?: string, named?: string): Promise<string | undefined> {
  const isBranch = async (name: string): Promise<boolean> =>
    !name.startsWith("colibri/") && (await askGit(path, ["show-ref", "--verify", `refs/heads/${name}`])) !== undefined;
  if (named !== undefined) {
    if (await isBranch(named)) return named;
    throw refuse(`${path} has no branch of yours named ${named}.`);
  }
  const full =
    revision && (await askGit(path, ["rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", revision]));
  const given = full && /^refs\/(?:heads|remotes\/[^/]+)\/(.+)$/.exec(full)?.[1];
  if (given && (await isBranch(given))) return given;
  const current = await askGit(path, ["branch", "--show-current"]);
  return current && !current.startsWith("colibri/") ? current : undefined;
}

/** `empty` lists the submodules that the checkout has left so. */
async function pinRevision(mirror: string, path: string, revision?: string): Promise<{ base: string; empty: string }> {
  const wanted = `${revision ?? "HEAD"}^{commit}`;
  const base = await askGit(path, ["rev-parse", "--quiet", "--verify", "--end-of-options", wanted]);
  if (!base && revision) throw refuse(`${path} has no commit named ${revision}.`);
  if (!base) throw refuse(`${path} has no commits yet. Make a first commit for the task to start from.`);
  await pinCommit(mirror, path, base);
  return { base, empty: (await pinSubmodules(mirror, path, base)).join(", ") };
}
