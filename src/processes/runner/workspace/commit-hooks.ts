import { accessSync, constants, cpSync, existsSync, mkdtempSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { expandHome } from "../../../ground/config/paths.ts";
import { isWithin } from "../../../ground/host/files.ts";
import { askGit } from "../../../ground/host/git.ts";
import type { Closing } from "../../../ground/protocol/revision.ts";
import type { Attempt } from "../attempt.ts";
import type { Box } from "../box.ts";
import { operate } from "./operate.ts";

const HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg"];
/** A plain command says nothing. */
const SILENT: Closing = { outcome: "finished", summary: "", stated: true };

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

/**
 * Runs the commit hooks of the user's checkout in the sandbox, on all the work and on the message that it is to land
 * with. They are copied from there, so the agent cannot edit them. Gives nothing when there are none.
 */
export async function runCommitHooks(
  attempt: Attempt,
  box: Box,
  closing: Closing = SILENT,
): Promise<{ closing: Closing; complaint?: string } | undefined> {
  // An agent that says that it has not finished may well mean the hooks.
  if (closing.outcome !== "finished") return undefined;
  const { repo, title, taskId } = attempt.spec;
  const directory = repo?.hooks && (await hooksDirectory(repo.source));
  if (!repo?.hooks || !directory || !HOOKS.some((name) => isRunnable(join(directory, name)))) return undefined;
  const temp = mkdtempSync(join(attempt.directory.temp, "hooks-"));
  const place = isWithin(directory, repo.source) ? relative(repo.source, directory) : ".git/hooks";
  // Husky's hooks lie in `_`, and each runs the script of its name in the directory above.
  const outer = (path: string): string => (basename(place) === "_" ? dirname(path) : path);
  cpSync(outer(directory), join(temp, "tree", outer(place)), {
    recursive: true,
    dereference: true,
    // Those for after a commit would act on one that is never kept.
    filter: (path) => existsSync(path) && !/^(post-|reference-transaction$)/.test(basename(path)),
  });
  const { message: earlier, everyCommit } = repo.hooks;
  const request = {
    place,
    from: repo.from ?? repo.base,
    message: closing.message ?? earlier,
    title,
    taskId,
    everyCommit,
  };
  const options = { temp, offline: false, noServices: true, signal: attempt.signal };
  const { message = closing.message, complaint } = await operate(box, "commitHooks", request, options);
  return { closing: { ...closing, message }, complaint };
}
