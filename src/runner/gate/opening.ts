import { existsSync, lstatSync, readdirSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { expandHome } from "../../config/paths.ts";
import { isWithin } from "../../host/files.ts";
import type { Opening } from "../../protocol/methods/gate.ts";
import type { Attempt } from "../attempt.ts";
import type { StartOptions } from "../box.ts";

/** Each takes a mount. */
const MOST_COVERED = 2000;

/** The path itself or its nearest ancestor that exists. */
const nearest = (path: string): string => (existsSync(path) ? path : nearest(dirname(path)));

/** The host's paths behind a target of the gate's. The gate cannot see the host's links, so they are checked here. */
export function hostPathsOf({ spec }: Attempt, target: string): string[] {
  const pattern = expandHome(target);
  const isGlob = /[*?[]/.test(pattern) && !existsSync(pattern);
  const matches = isGlob ? [...new Bun.Glob(pattern.slice(1)).scanSync({ cwd: "/", onlyFiles: false })] : [];
  const paths = matches.length > 0 ? matches.map((match) => join("/", match)) : [pattern];
  for (const path of paths) {
    const real = realpathSync(nearest(path));
    const closed = spec.hidden.find(
      (hidden) => existsSync(hidden) && isWithin(real, realpathSync(hidden)) && !isWithin(path, hidden),
    );
    if (closed) throw new Error(`${path} leads to ${closed}, which was not approved.`);
  }
  return paths;
}

/**
 * Opens a sandbox as far as an approved call needs. A file that exists is shown by itself. To make, delete or rename
 * one takes its directory, which is shown with every other entry covered.
 */
export function startOptionsFor(attempt: Attempt, opening: Opening): StartOptions {
  const expand = (targets: string[]): string[] => targets.flatMap((target) => hostPathsOf(attempt, target));
  const [read, write, replace] = [expand(opening.read), expand(opening.write), expand(opening.replace)];
  const inPlace = write.filter(existsSync);
  const entries = [...replace, ...write.filter((path) => !existsSync(path))];
  const directories = [...new Set(entries.map((path) => nearest(dirname(path))))];
  const changed = [...inPlace, ...entries];
  const others = directories
    .flatMap((directory) => readdirSync(directory).map((name) => join(directory, name)))
    .filter((path) => !changed.includes(path) && !directories.includes(path) && !read.includes(path))
    .filter((path) => !inPlace.some((open) => isWithin(path, open)) && !lstatSync(path).isSymbolicLink());
  if (directories.includes("/") || others.length > MOST_COVERED) {
    throw new Error(`${directories.join(", ")} cannot be opened for this call alone. Ask the operator to do it.`);
  }
  const namesHome = [...opening.read, ...opening.write, ...opening.replace].some((target) => target.startsWith("~"));
  return {
    readOnly: read.filter((path) => !changed.includes(path)),
    writable: [...directories, ...inPlace.filter((path) => !replace.includes(path))],
    hidden: others,
    env: namesHome ? { HOME: homedir() } : {},
  };
}
