import { appendFileSync, lstatSync, mkdirSync, rmSync, utimesSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { git, inSubmodule, listed } from "./git.ts";
import type { Clone } from "./repository.ts";
import { inEveryRepository } from "./submodules.ts";

/** Names those of its arguments that hold one of the patterns, which stay off command lines. Finding none is no fault. */
const SEARCH = 'printf %s "$PATTERNS" | grep -lF --null -f - "$@" || [ $? = 1 ]';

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
  const patterns = variables.map((name) => longestLine(process.env[name])).join("\n");
  // Left to walk a tree itself, FreeBSD's grep follows links, and Apple's opens pipes and sockets.
  const search = Bun.spawnSync(["find", ".", homedir(), "-type", "f", "-exec", "sh", "-c", SEARCH, "sh", "{}", "+"], {
    env: { ...process.env, PATTERNS: patterns },
  });
  if (!search.success) throw new Error(search.stderr.toString());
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

/** A file's time comes from a clock that can be this far behind. */
const CLOCK_LAG_MS = 20;

/**
 * Git distrusts each file that was written in the same second as its index, and `git add` stores it anew, in every task.
 * These files never change again, so their indexes are dated in the next second, once that has begun.
 */
function dateIndexesLater(): void {
  Bun.sleepSync(1000 - (Date.now() % 1000) + CLOCK_LAG_MS);
  inEveryRepository(() => utimesSync(".git/index", new Date(), new Date()));
}

/**
 * Leaves a workspace that setup has run in fit to lie beneath others, and gives what setup added. Its edits to tracked
 * files go, and so does the whole checkout unless that is to be shared.
 */
export function settle({ clone, withCheckout }: { clone: Clone; withCheckout: boolean }): string[] {
  const paths = excludeUntracked();
  for (const prefix of inEveryRepository((path) => path).reverse()) {
    inSubmodule(prefix || ".", () => {
      const tree = withCheckout ? (prefix ? "HEAD" : clone.start) : git(["mktree"]);
      git(["read-tree", "--reset", "-u", tree]);
      if (!withCheckout) rmSync(".git", { recursive: true });
    });
  }
  if (withCheckout) dateIndexesLater();
  for (const path of ["logs", "refs/heads/colibri"]) rmSync(join(".git", path), { recursive: true, force: true });
  return paths;
}
