import { constants, existsSync, realpathSync } from "node:fs";
import { access } from "node:fs/promises";
import { isAbsolute, join, relative } from "node:path";
import { expandHome } from "../../../ground/config/paths.ts";
import { repoConfig } from "../../../ground/config/repo-config.ts";
import { isWithin } from "../../../ground/host/files.ts";
import { askGit, git, tryGit } from "../../../ground/host/git.ts";
import type { Ground } from "../../../ground/ledger/subject.ts";
import { DEFAULT_AUTHOR } from "../../../ground/protocol/attempt-spec.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import { pinFiltered } from "../filters/showing.ts";
import { pinLfs } from "./lfs.ts";
import { mirrorOf, pinCommit } from "./mirror.ts";
import { pinSubmodules } from "./submodules.ts";
import { pinSurroundings, settingsOf } from "./surroundings.ts";

const MOST_NAMED = 3;

export interface PinnedBase {
  /** The real path of the top of the checkout. */
  path: string;
  /** The package that was named, if not the top. */
  directory?: string;
  base: string;
  /** Absent when no branch of the user's is checked out or named. */
  target?: string;
  author: { name: string; email: string };
  warnings?: string[];
}

const refuse = (cause: string): ColibriError => new ColibriError("INVALID_REPO", cause);

const someOf = (paths: string[]): string =>
  [...paths.slice(0, MOST_NAMED), ...(paths.length > MOST_NAMED ? ["…"] : [])].join(", ");

/** Where a path lies in a repository. A bare one has no files, so `top` is then where it was named. */
interface Layout {
  top: string;
  /** The checkout that tasks belong to. A linked worktree may soon be removed, so it is that only if it is configured. */
  home: string;
  directory: string;
  /** The git directory that its worktrees share. */
  common: string;
  bare: boolean;
}

async function layoutOf(ground: Ground, repo: string): Promise<Layout> {
  const { repos } = ground.config.current;
  const path = (Object.hasOwn(repos, repo) && repos[repo]?.path) || expandHome(repo);
  if (!isAbsolute(path)) {
    const known = Object.keys(repos).join(", ") || "none";
    throw refuse(`${repo} is neither an absolute path nor a name under [repos] in the config, which has: ${known}.`);
  }
  if (!existsSync(path)) throw refuse(`${path} does not exist.`);
  if (!Bun.which("git")) throw refuse("git is not installed, or is not on the daemon's PATH.");
  const questions = [
    "--path-format=absolute",
    "--is-bare-repository",
    "--git-common-dir",
    "--git-dir",
    "--show-toplevel",
  ];
  const { exitCode, stdout, stderr } = await tryGit(path, ["rev-parse", ...questions]);
  const [bare, common = "", own, ...lines] = stdout.replace(/\n$/, "").split("\n");
  const real = realpathSync(path);
  if (bare === "true") {
    const top = isWithin(real, common) ? common : real;
    return { top, home: top, directory: "", common, bare: true };
  }
  if (exitCode !== 0) throw refuse(`${path} is not a git checkout: ${stderr.trim()}`);
  const top = lines.join("\n");
  const home = own === common ? top : (repoConfig(ground.config.current, top)?.top ?? (await mainWorktreeOf(top)));
  return { top, home, directory: relative(top, real), common, bare: false };
}

async function mainWorktreeOf(linked: string): Promise<string> {
  const [first = ""] = (await git(linked, ["worktree", "list", "--porcelain", "-z"])).split("\0");
  return first.slice("worktree ".length);
}

/** Finds the checkout that a configured name or an absolute path means. */
export async function resolveCheckout(ground: Ground, repo: string): Promise<string> {
  return (await layoutOf(ground, repo)).home;
}

/** Refuses now what would otherwise fail only once the work is done. */
async function requireRoomForBranches({ top, common }: Layout): Promise<void> {
  if (await askGit(top, ["show-ref", "--verify", "refs/heads/colibri"])) {
    throw refuse(
      `${top} has a branch named colibri, beside which git cannot keep colibri/TASK. Run: git branch -m colibri colibri-old`,
    );
  }
  await access(join(common, "objects"), constants.W_OK).catch(() => {
    throw refuse(`The daemon's user cannot write to ${common}, where a task's branch goes. Use a clone that it owns.`);
  });
}

/** Records the commit that a task starts from, as it is now. The checkout is only read. */
export async function pinBase(ground: Ground, repo: string, revision?: string, named?: string): Promise<PinnedBase> {
  const layout = await layoutOf(ground, repo);
  const { top: path, home, directory, common, bare } = layout;
  const mirror = mirrorOf(ground.paths, home);
  const [{ base, empty, lacking }, target, settings, dirty] = await Promise.all([
    pinRevision(mirror, path, revision ?? (named && `refs/heads/${named}`), directory),
    targetOf(path, revision, named),
    settingsOf(path),
    (revision ?? named) === undefined &&
      !bare &&
      askGit(path, ["-c", "core.quotePath=false", "status", "--porcelain", "--no-renames"]),
    requireRoomForBranches(layout),
  ]);
  await pinSurroundings(mirror, path, common, settings, target);
  const warnings = [
    dirty &&
      `${path} has uncommitted changes (${someOf(dirty.split("\n").map((line) => line.slice(3)))}). The task starts from ${base.slice(0, 8)}, without them.`,
    empty &&
      `These submodules are empty in ${path}, and so for the task: ${empty}. To fill them: git submodule update --init --recursive`,
    lacking.length > 0 &&
      `${path} lacks the content of these LFS files, so the task has their pointers: ${someOf(lacking)}. To get it: git lfs pull`,
  ].flatMap((warning) => warning || []);
  return {
    path: home,
    directory: directory || undefined,
    base,
    target,
    author: {
      name: settings.get("user.name") || DEFAULT_AUTHOR.name,
      email: settings.get("user.email") || DEFAULT_AUTHOR.email,
    },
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

/** `empty` lists the submodules that the checkout has left so, and `lacking` the LFS files. */
async function pinRevision(
  mirror: string,
  path: string,
  revision: string | undefined,
  directory: string,
): Promise<{ base: string; empty: string; lacking: string[] }> {
  const wanted = `${revision ?? "HEAD"}^{commit}`;
  const base = await askGit(path, ["rev-parse", "--quiet", "--verify", "--end-of-options", wanted]);
  if (!base && revision) throw refuse(`${path} has no commit named ${revision}.`);
  if (!base) throw refuse(`${path} has no commits yet. Make a first commit for the task to start from.`);
  await pinCommit(mirror, path, base);
  if (directory && (await askGit(mirror, ["cat-file", "-t", `${base}:${directory}`])) !== "tree") {
    throw refuse(`${directory} is not a directory of commit ${base.slice(0, 8)}. Commit it, or name the top: ${path}`);
  }
  const [empty, lacking] = await Promise.all([
    pinSubmodules(mirror, path, base),
    pinLfs(mirror, path, base),
    pinFiltered(mirror, path, base),
  ]);
  return { base, empty: empty.join(", "), lacking };
}
