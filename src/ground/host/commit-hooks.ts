import { accessSync, constants, cpSync, existsSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { expandHome } from "../config/paths.ts";
import { isWithin } from "./files.ts";
import { askGit } from "./git.ts";

const MESSAGE_HOOKS = ["prepare-commit-msg", "commit-msg"];
const HOOKS = ["pre-commit", ...MESSAGE_HOOKS];

function isRunnable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Where git finds the checkout's hooks when the user commits. Colibri's own commands turn that setting off. */
async function hooksDirectory(source: string): Promise<string | undefined> {
  const [settings, common] = await Promise.all([
    askGit(source, ["config", "--show-scope", "--get-all", "core.hooksPath"]),
    askGit(source, ["rev-parse", "--git-common-dir"]),
  ]);
  const named = settings?.match(/(?<=^(?!command)\w+\t).*$/gm)?.at(-1);
  return common && resolve(source, named ? expandHome(named) : join(common, "hooks"));
}

/** The directory of a checkout's hooks, if it has any for a commit, or with `messageOnly` for a commit's message. */
export async function findHooks(source: string, messageOnly = false): Promise<string | undefined> {
  const directory = await hooksDirectory(source);
  const names = messageOnly ? MESSAGE_HOOKS : HOOKS;
  return directory && names.some((name) => isRunnable(join(directory, name))) ? directory : undefined;
}

/**
 * Copies a checkout's commit hooks, if it has any. In `into`, the file `place` says where they lie in the checkout, and
 * they are at that place under `tree`.
 */
export async function copyHooks(source: string, into: string): Promise<void> {
  const directory = await findHooks(source);
  if (!directory) return;
  const place = (isWithin(directory, source) && relative(source, directory)) || ".git/hooks";
  // Husky's hooks lie in `_`, and each runs the script of its name in the directory above.
  const outer = (path: string): string => (/.\/_$/.test(place) ? dirname(path) : path);
  // Hooks for after a commit would act on one that is never kept, and those at the top lie among all the user's files.
  const isWanted = (name: string): boolean =>
    directory === source ? HOOKS.includes(name) : !/^(post-|reference-transaction$)/.test(name);
  cpSync(outer(directory), join(into, "tree", outer(place)), {
    recursive: true,
    dereference: true,
    filter: (path) => path === outer(directory) || (existsSync(path) && isWanted(basename(path))),
  });
  writeFileSync(join(into, "place"), place);
}
