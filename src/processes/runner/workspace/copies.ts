import { cpSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { RepoSpec } from "../../../ground/protocol/attempt-spec.ts";
import type { Attempt } from "../attempt.ts";
import type { Box, Site } from "../box.ts";
import { operate } from "./operate.ts";

/** Colibri's own copy of the files that it put in the task's workspace, by which it knows them when saving. */
export const copiesOf = (attempt: Attempt): string => join(attempt.task.root, "copied");

/** Takes the files named by `copy` from the user's checkout. */
export function takeCopies(attempt: Attempt, repo: RepoSpec): void {
  for (const path of repo.copy) {
    const source = join(repo.source, path);
    if (existsSync(source)) cpSync(source, join(copiesOf(attempt), path), { recursive: true, dereference: true });
    else attempt.emit({ type: "note", text: `${source} does not exist, so it was not copied.` });
  }
}

function copiedFiles(attempt: Attempt): string[] {
  const root = copiesOf(attempt);
  if (!existsSync(root)) return [];
  return readdirSync(root, { recursive: true, encoding: "utf8" })
    .filter((path) => statSync(join(root, path)).isFile())
    .sort();
}

export function digestOfCopies(attempt: Attempt): string[] {
  return copiedFiles(attempt).map((path) => path + Bun.SHA256.hash(readFileSync(join(copiesOf(attempt), path)), "hex"));
}

export async function placeCopies(attempt: Attempt, box: Box, site: Site): Promise<void> {
  const from = copiesOf(attempt);
  const paths = copiedFiles(attempt);
  if (paths.length > 0) await operate(box, "copyIn", { from, paths }, { site, readOnly: [from] });
}
