import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ColibriError } from "../protocol/errors.ts";
import { formatSize } from "../protocol/wording.ts";
import { run } from "./run.ts";
import type { TaskDirectory } from "./task-directory.ts";

/** An archive is unpacked from memory. */
export const MAX_TAR_BYTES = 512 * 1024 * 1024;

/** What tools download or build in a home directory, and would again. */
export const REBUILT =
  ".cache .npm .bun .yarn .cargo .rustup .gradle .m2 .nuget go Library/Caches .local/share/pnpm".split(" ");

/** Archives those of `paths` that exist beneath `directory`, and says whether there were any. */
export async function packTar(archive: string, directory: string, paths: string[], flags: string[]): Promise<boolean> {
  const present = paths.filter((path) => existsSync(join(directory, path))).map((path) => `./${path}`);
  if (present.length === 0) return false;
  const argv = ["tar", "-c", "-f", archive, ...flags, "-C", directory, ...present];
  const { exitCode, stderr } = await run(argv, { env: { PATH: process.env.PATH, COPYFILE_DISABLE: "1" } });
  if (exitCode === 0 && Bun.file(archive).size <= MAX_TAR_BYTES) return true;
  rmSync(archive, { force: true });
  const cause = exitCode === 0 ? `they take more than ${formatSize(MAX_TAR_BYTES)}` : stderr.trim();
  throw new ColibriError("LIMIT_EXCEEDED", `${paths.join(" and ")} cannot be carried to another machine: ${cause}`);
}

/** The parts of a task's directory that git does not carry: the home, the conversation, and a bare workspace. */
export const carriedParts = (hasRepo: boolean): ("home" | "conversation" | "workspace")[] =>
  hasRepo ? ["home", "conversation"] : ["home", "conversation", "workspace"];

export function packTaskFiles(archive: string, task: TaskDirectory, hasRepo: boolean): Promise<boolean> {
  const flags = REBUILT.map((path) => `--exclude=./home/${path}`);
  return packTar(archive, task.root, carriedParts(hasRepo), flags);
}

/** Nothing is written outside `directory`, and links that lead out of it are left out. */
export async function unpackTar(archive: string, directory: string): Promise<void> {
  mkdirSync(directory, { recursive: true });
  await new Bun.Archive(await Bun.file(archive).bytes()).extract(directory);
}
