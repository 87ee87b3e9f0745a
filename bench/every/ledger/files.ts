import { readdirSync } from "node:fs";
import { join } from "node:path";
import { git } from "../../../test/support/repo.ts";
import { inFlight, mustRun } from "../../support/measure.ts";
import { type Copy, DAY_MS, renaming } from "./copies.ts";

/** Just short of the default `retention.workspace_age`. */
const WORKSPACE_AGE_MS = 6 * DAY_MS;

const ENV = { PATH: process.env.PATH };

/** Gives each copy its branches, as `git gc` would leave them. Nobody has deleted any. */
async function copyRefs(repo: string, ids: string[], copies: Copy[]): Promise<void> {
  const refs = git(repo, "for-each-ref", "--format=%(objectname) %(refname)").split("\n");
  const lines = refs.flatMap((ref) => copies.map(renaming(ids, ref)));
  const sorted = [...new Set(lines)].map((line) => line.split(" ")).sort(([, a], [, b]) => (a < b ? -1 : 1));
  const file = join(git(repo, "rev-parse", "--absolute-git-dir"), "packed-refs");
  await Bun.write(file, sorted.map((words) => `${words.join(" ")}\n`).join(""));
  // Git adds the header that says they are sorted only when it writes the file itself.
  git(repo, "pack-refs", "--all");
}

/** Gives the copies their refs, and the latest their directories. The last copy has both already. */
export async function copyFiles(state: string, repo: string, ids: string[], copies: Copy[]): Promise<void> {
  const mirrors = readdirSync(join(state, "mirrors")).map((name) => join(state, "mirrors", name));
  for (const repository of [repo, ...mirrors]) await copyRefs(repository, ids, copies);

  const cwd = join(state, "tasks");
  const recent = copies.slice(0, -1).filter(({ ageMs }) => ageMs < WORKSPACE_AGE_MS);
  const pairs = readdirSync(cwd).flatMap((id) => recent.map(renaming(ids, id)).map((copied) => [id, copied]));
  await inFlight(2, pairs.length, (n) => mustRun(["cp", "-al", ...pairs[n]], { cwd, env: ENV }));
}
