import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { isWithin } from "../host/files.ts";
import { shellLine } from "../host/shell-quoting.ts";
import type { Config } from "./schema.ts";
import type { Repo } from "./sections/repos.ts";

/** `directory` is the package of a monorepo that the section is for, or "". */
type Section = Repo & { name: string; top: string; directory: string };

const known = new WeakMap<Config, Section[]>();

/** Shell text that runs in a package, given the top of its checkout. */
export function inDirectory(directory: string | undefined, text: string): string {
  if (!directory) return text;
  return `${shellLine(["cd", `./${directory}`])} ${/[;&|\n]/.test(text.replaceAll("&&", "")) ? "|| exit;" : "&&"} ${text}`;
}

/** The git directory that all worktrees of a checkout share. */
function commonOf(top: string): string {
  const link = join(top, ".git");
  const stats = statSync(link, { throwIfNoEntry: false });
  if (!stats?.isFile()) return stats ? link : top;
  const own = resolve(top, readFileSync(link, "utf8").replace(/^gitdir: |\s+$/g, ""));
  return existsSync(join(own, "commondir")) ? resolve(own, readFileSync(join(own, "commondir"), "utf8").trim()) : own;
}

function sectionOf(name: string, repo: Repo): Section {
  const path = realpathSync(repo.path);
  const isTop = (place: string): boolean =>
    existsSync(join(place, ".git")) || ["HEAD", "objects"].every((part) => existsSync(join(place, part)));
  let top = path;
  while (!isTop(top) && top !== dirname(top)) top = dirname(top);
  const directory = isTop(top) ? relative(top, path) : "";
  const paths = (list: string[]): string[] => list.map((one) => join(directory, one));
  return {
    ...repo,
    name,
    top: directory ? top : path,
    directory,
    setup: repo.setup && inDirectory(directory, repo.setup),
    verify: repo.verify && inDirectory(directory, repo.verify),
    setup_inputs: paths(repo.setup_inputs),
    copy: paths(repo.copy),
  };
}

/**
 * The `[repos.NAME]` section for a checkout, or for another worktree of it, however the operator spelled its path. Its
 * commands and paths are given from the top. With `directory`, it is the section nearest to that package.
 */
export function repoConfig(config: Config, path: string | undefined, directory?: string): Section | undefined {
  if (path === undefined) return undefined;
  let sections = known.get(config);
  if (!sections) {
    const present = Object.entries(config.repos).filter(([, repo]) => existsSync(repo.path));
    sections = present
      .map(([name, repo]) => sectionOf(name, repo))
      .sort((a, b) => a.directory.length - b.directory.length);
    // A checkout that is missing now may be cloned later.
    if (present.length === Object.keys(config.repos).length) known.set(config, sections);
  }
  let own = sections.filter(({ top }) => top === path);
  if (own.length === 0) own = sections.filter(({ top }) => commonOf(top) === commonOf(path));
  return directory === undefined
    ? own[0]
    : own.findLast((section) => isWithin(`/${directory}`, `/${section.directory}`));
}
