import { appendFileSync, lstatSync, mkdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { SetupSpec } from "../../../ground/protocol/attempt-spec.ts";
import { listed } from "./git.ts";
import { inEveryRepository } from "./submodules.ts";

/** Lockfiles, manifests and package-manager settings, at any depth. */
const INSTALL_INPUTS = [
  /(^|\/)[^/]*([.-]lock(\.\w+)?|\.lockb|\.lockfile|shrinkwrap\.json)$/,
  /(^|\/)(package\.json|pnpm-workspace\.yaml|\.npmrc|\.yarnrc(\.yml)?|bunfig\.toml|\.nvmrc|\.node-version)$|\.patch$/,
  /(^|\/)((requirements|constraints)[^/]*\.(txt|in)|requirements\/[^/]+|pyproject\.toml|setup\.(py|cfg)|Pipfile)$/,
  /(^|\/)(go\.(mod|sum|work)|Cargo\.toml|Gemfile|composer\.json|mix\.exs|pom\.xml|[^/]*\.gradle(\.kts)?)$/,
  /(^|\/)(\.tool-versions|\.python-version|\.ruby-version|rust-toolchain(\.toml)?|environment\.ya?ml)$/,
];

const GITLINK_MODE = "160000";

/** For each commit, a digest of what setup's result depends on, which includes submodules and any file that its command names. */
export function setupStates({ commits, setup }: { commits: string[]; setup: SetupSpec }): string[] {
  const globs = setup.inputs.map((pattern) => new Bun.Glob(pattern));
  const named = new Set(setup.command.split(/[\s;&|()<>"'=]+/).map((word) => word.replace(/^\.\//, "")));
  if (named.has("make")) named.add("Makefile");
  const matters = (path: string): boolean =>
    named.has(path) || INSTALL_INPUTS.some((pattern) => pattern.test(path)) || globs.some((glob) => glob.match(path));
  return commits.map((commit) => {
    const entries = listed(["ls-tree", "-r", "-z", commit]).filter(
      (entry) => entry.startsWith(GITLINK_MODE) || matters(entry.slice(entry.indexOf("\t") + 1)),
    );
    return Bun.SHA256.hash(entries.join("\0"), "hex");
  });
}

function copyTree(from: string, to: string): void {
  const sharingBlocks = process.platform === "linux" ? ["--reflink=auto"] : [];
  const { success, stderr } = Bun.spawnSync(["cp", "-a", ...sharingBlocks, "--", from, to]);
  if (!success) throw new Error(stderr.toString());
}

/** Copies `paths` from another directory into the workspace, and all of `home` into home. What is there already stays. */
export function copyIn({ from, paths, home }: { from: string; paths: string[]; home?: string }): void {
  for (const path of paths) {
    if (lstatSync(path, { throwIfNoEntry: false })) continue;
    mkdirSync(dirname(path), { recursive: true });
    copyTree(join(from, path), path);
  }
  if (home) copyTree(`${home}/.`, homedir());
}

export function removeFromHome({ paths }: { paths: string[] }): void {
  for (const path of paths) rmSync(join(homedir(), path), { force: true, recursive: true });
}

/** Removes each file in the workspace or home that holds the value of one of `variables`, and gives those files. */
export function removeHoldersOf({ variables }: { variables: string[] }): string[] {
  // grep takes each line for a pattern, and a blank one or a lone brace would match files that hold no secret.
  const longestLine = (text = ""): string => text.split(/\r?\n/).reduce((a, b) => (b.length > a.length ? b : a));
  const patterns = Buffer.from(variables.map((name) => longestLine(process.env[name])).join("\n"));
  const search = Bun.spawnSync(["grep", "-rlF", "--null", "-f", "-", ".", homedir()], { stdin: patterns });
  if (search.exitCode > 1) throw new Error(search.stderr.toString());
  const holders = search.stdout.toString().split("\0").filter(Boolean);
  for (const file of holders) rmSync(file);
  return holders;
}

/** Keeps all that is untracked now out of the task's commits, and gives it, ignored files included. */
export function excludeUntracked(): string[] {
  return inEveryRepository((prefix) => {
    const paths = listed(["ls-files", "-z", "--others", "--directory", "--no-empty-directory"]);
    const patterns = paths.map((path) => `/${path.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?")}\n`);
    mkdirSync(".git/info", { recursive: true });
    appendFileSync(".git/info/exclude", patterns.join(""));
    return paths.map((path) => prefix + path.replace(/\/$/, ""));
  }).flat();
}
