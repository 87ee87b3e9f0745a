import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { run } from "../../ground/host/run.ts";
import { LAYER, taskDirectory } from "../../ground/host/task-directory.ts";
import type { Ground } from "../../ground/ledger/subject.ts";
import { Committed } from "../../ground/project/committed.ts";
import { baseOf, laneOf, type TaskRow, workOf } from "../tasks/row.ts";
import { mirrorOf } from "../work/mirror/mirror.ts";

/** Directories that only a tool writes to, and that it fills again. */
const REFILLED = ".git node_modules __pycache__ .gradle .next .nuxt .svelte-kit .turbo .parcel-cache .tox".split(" ");
/** A directory with one of these is a cache, as Cargo's `target` is, or a Python environment. */
const SIGNS = ["CACHEDIR.TAG", "pyvenv.cfg"];

/** Whether a task made or changed files that its saved work lacks, other than installed packages and caches. */
export async function hasIgnoredWork({ paths }: Ground, task: TaskRow): Promise<boolean> {
  const { root, workspace, made } = taskDirectory(paths.state, task.id);
  const refilled = REFILLED.flatMap((name) => ["-o", "-name", name]).slice(1);
  const search = ["find", ".", "(", ...refilled, ")", "-prune", "-o", "(", "-type", "f", "-o", "-type", "l", ")"];
  const { exitCode, stdout } = await run([...search, "-cnewer", made, "-print0"], { cwd: workspace });
  if (exitCode !== 0) return true;

  const saved = await Committed.at(mirrorOf(paths, laneOf(task).repo ?? ""), workOf(task).head ?? baseOf(task));
  const caches = new Map([[".", false]]);
  const hasSign = (directory: string): boolean =>
    [workspace, join(root, LAYER, "workspace")].some((top) =>
      SIGNS.some((sign) => existsSync(join(top, directory, sign))),
    );
  const isInCache = (path: string): boolean =>
    caches.getOrInsertComputed(dirname(path), (directory) => hasSign(directory) || isInCache(directory));
  return stdout.split("\0").some((path) => path !== "" && !saved.entries.has(join(path)) && !isInCache(path));
}
