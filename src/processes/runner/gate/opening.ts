import { existsSync, lstatSync, mkdirSync, mkdtempSync, realpathSync, renameSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative } from "node:path";
import { expandHome } from "../../../ground/config/paths.ts";
import { isWithin, removeTree } from "../../../ground/host/files.ts";
import { run } from "../../../ground/host/run.ts";
import type { Opening } from "../../../ground/protocol/methods/gate.ts";
import type { Attempt } from "../attempt.ts";
import type { Box, StartOptions } from "../box.ts";

const isThere = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;
const isDirectory = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;

/** The path itself or its nearest ancestor that exists. */
const nearest = (path: string): string => (existsSync(path) ? path : nearest(dirname(path)));

const hiddenBy = ({ spec }: Attempt): string[] => spec.hidden.filter(existsSync).map((path) => realpathSync(path));

/** The host's paths behind a target of the gate's. The gate cannot see the host's links, so they are checked here. */
export function hostPathsOf(attempt: Attempt, target: string): string[] {
  const pattern = expandHome(target);
  const isGlob = /[*?[]/.test(pattern) && !existsSync(pattern);
  const matches = isGlob ? [...new Bun.Glob(pattern.slice(1)).scanSync({ cwd: "/", onlyFiles: false })] : [];
  const paths = matches.length > 0 ? matches.map((match) => join("/", match)) : [pattern];
  for (const path of paths) {
    if (isThere(path) && !existsSync(path)) throw new Error(`${path} is a link that leads nowhere.`);
    const real = realpathSync(nearest(path));
    const closed = hiddenBy(attempt).find((hidden) => isWithin(real, hidden) && !isWithin(path, hidden));
    if (closed) throw new Error(`${path} leads to ${closed}, which was not approved.`);
  }
  return paths;
}

/**
 * To make, delete or rename an entry takes its directory, and the real one would give away all the rest. So the
 * sandbox gets a stand-in that holds only the approved entries, as hard links, and only those are brought back.
 */
async function withStandIns<Value>(
  entries: string[],
  action: (standIns: Record<string, string>) => Promise<Value>,
): Promise<Value> {
  const standIns: Record<string, string> = {};
  try {
    const staged = [];
    for (const path of entries) {
      const directory = nearest(dirname(path));
      if (directory === "/") throw new Error(`${path} cannot be opened, since that would take the root directory.`);
      standIns[directory] ??= mkdtempSync(join(directory, ".colibri-"));
      const copy = join(standIns[directory], relative(directory, path));
      const existed = isThere(path);
      const linked = existed ? await run(["cp", "-al", path, copy]) : undefined;
      if (linked?.exitCode) throw new Error(`${path} cannot be opened: ${linked.stderr}`);
      staged.push({ path, copy, existed, standIn: realpathSync(standIns[directory]) });
    }
    const value = await action(standIns);
    for (const { path, copy, existed, standIn } of staged) {
      // A link that the command put on the way would lead this to some other file of the host's.
      const kept = isThere(copy) && isWithin(realpathSync(dirname(copy)), standIn);
      if (existed && (!kept || isDirectory(path) || isDirectory(copy))) removeTree(path);
      if (!kept) continue;
      mkdirSync(dirname(path), { recursive: true });
      renameSync(copy, path);
    }
    return value;
  } finally {
    for (const standIn of Object.values(standIns)) removeTree(standIn);
  }
}

/** Runs `action` with the options that open a sandbox as far as an approved call needs, and no further. */
export async function withOpening<Value>(
  attempt: Attempt,
  box: Box,
  opening: Opening,
  action: (options: StartOptions) => Promise<Value>,
): Promise<Value> {
  if (box.confinement === "none") return action({});
  const expand = (targets: string[]): string[] => targets.flatMap((target) => hostPathsOf(attempt, target));
  const [read, write, replace] = [expand(opening.read), expand(opening.write), expand(opening.replace)];
  const changed = [...new Set([...write, ...replace])];
  const outermost = changed.filter((path) => !changed.some((other) => other !== path && isWithin(path, other)));
  const inPlace = (path: string): boolean =>
    write.includes(path) && (isDirectory(path) || (existsSync(path) && !replace.includes(path)));
  const entries = outermost.filter((path) => !inPlace(path));
  const holder = entries.find(
    (path) => existsSync(path) && hiddenBy(attempt).some((hidden) => isWithin(hidden, realpathSync(path))),
  );
  if (holder) throw new Error(`${holder} holds Colibri's own files or the task's repository, and cannot be replaced.`);

  const namesHome = [...opening.read, ...opening.write, ...opening.replace].some((target) => target.startsWith("~"));
  const options: StartOptions = {
    readOnly: read.filter((path) => !changed.some((other) => isWithin(path, other))),
    writable: outermost.filter(inPlace),
    env: namesHome ? { HOME: homedir() } : {},
  };
  // Seatbelt rules name paths, whether or not they exist.
  if (box.confinement === "seatbelt") return action({ ...options, writable: outermost });
  return withStandIns(entries, (standIns) => action({ ...options, standIns }));
}
