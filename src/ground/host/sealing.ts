import { existsSync, lstatSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { removeTree, writeDurably } from "./files.ts";
import { run } from "./run.ts";
import type { TaskDirectory } from "./task-directory.ts";

/** The parts of a git directory through which git runs programs, or finds another such directory. */
const ACTIVE = ["config", "config.worktree", "commondir", "hooks"];
const ALTERNATES = ".git/objects/info/alternates";

const storeOf = (task: TaskDirectory): string => join(task.root, "sealed");
const listOf = (task: TaskDirectory): string => join(storeOf(task), "list");
const markOf = (task: TaskDirectory): string => join(storeOf(task), "whole");
const kindOf = (path: string): ReturnType<typeof lstatSync> => lstatSync(path, { throwIfNoEntry: false });

export const isSealed = (task: TaskDirectory): boolean => existsSync(markOf(task));

/**
 * `find` follows no link, so every directory on the way to what it names is really in the workspace. Where the file
 * system ignores case, as on macOS, git also takes `head` and `.GIT` for its own.
 */
async function activeParts(workspace: string): Promise<string[]> {
  const wanted = `( -iname HEAD -o -iname .git ! -type d -o -ipath ./${ALTERNATES} )`.split(" ");
  const { stdout } = await run(["find", ".", ...wanted, "-print0"], { cwd: workspace });
  const exists = (path: string): boolean => kindOf(join(workspace, path)) !== undefined;
  return stdout
    .split("\0")
    .filter(Boolean)
    .flatMap((path) => {
      if (basename(path).toUpperCase() !== "HEAD") return join(path);
      const beside = (name: string): string => join(dirname(path), name);
      const isRepository = exists(beside("HEAD")) && ["objects", "commondir"].map(beside).some(exists);
      return isRepository ? ACTIVE.map(beside).filter(exists) : [];
    });
}

/**
 * Sets aside all that would make git run something of the agent's, so that a person can use git in the workspace.
 * `objects` are those that its repository borrows. It does nothing unless the workspace stays `atRest` throughout.
 */
export async function seal(
  task: TaskDirectory,
  objects: string | undefined,
  atRest = (): boolean => true,
): Promise<void> {
  if (isSealed(task) || !existsSync(task.workspace) || !atRest()) return;
  unseal(task);
  const parts = await activeParts(task.workspace);
  if (isSealed(task) || !existsSync(task.workspace) || !atRest()) return;
  mkdirSync(storeOf(task));
  writeDurably(listOf(task), JSON.stringify(parts));
  for (const [index, path] of parts.entries()) {
    if (kindOf(join(task.workspace, path))) renameSync(join(task.workspace, path), join(storeOf(task), `${index}`));
  }
  if (objects && parts.includes(ALTERNATES)) writeFileSync(join(task.workspace, ALTERNATES), objects, { flag: "wx" });
  writeFileSync(markOf(task), "");
}

/** Puts back what `seal` set aside, however far that came. */
export function unseal(task: TaskDirectory): void {
  rmSync(markOf(task), { force: true });
  const parts: string[] = JSON.parse((existsSync(listOf(task)) && readFileSync(listOf(task), "utf8")) || "[]");
  for (const [index, path] of [...parts.entries()].reverse()) {
    const [stored, place] = [join(storeOf(task), `${index}`), join(task.workspace, path)];
    if (!kindOf(stored) || !existsSync(dirname(place))) continue;
    removeTree(place);
    renameSync(stored, place);
  }
  removeTree(storeOf(task));
}
