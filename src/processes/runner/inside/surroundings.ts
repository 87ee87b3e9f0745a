import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { FILTERED, givenIn } from "../../../ground/host/given.ts";
import { SELF } from "../../../ground/host/self.ts";
import { shellLine } from "../../../ground/host/shell-quoting.ts";
import { spawnGit } from "./git.ts";
import type { Clone } from "./repository.ts";

/** The refs that the workspace was given, as they were then. */
export const GIVEN_REFS = ".git/info/given-refs";

const textOf = (path: string): string => (existsSync(path) ? readFileSync(path, "utf8") : "");

/** Whether a branch is one of the user's, where it was when the workspace was made. */
export const isGivenBranch = (name: string, commit: string): boolean =>
  textOf(GIVEN_REFS).includes(`${commit} refs/heads/${name}\n`);

const givenText = ({ objects }: Clone, name: string): string => textOf(join(givenIn(objects), name));

/** As in `packed-refs`. The target is at the task's base, so that a diff from it is the task's own change. */
function refsFor(clone: Clone): string {
  const { target } = clone;
  const refs = new Map([...givenText(clone, "refs").matchAll(/^(\w+) (.+)$/gm)].map(([, oid, name]) => [name, oid]));
  const remote = /^\[remote "(.*)"\]/m.exec(givenText(clone, "config"))?.[1] ?? "origin";
  if (target) {
    refs.set(`refs/heads/${target.name}`, target.commit);
    for (const name of ["origin", remote]) refs.getOrInsert(`refs/remotes/${name}/${target.name}`, target.commit);
  }
  return [...refs].map(([name, oid]) => `${oid} ${name}\n`).join("");
}

/** Brings the user's branches up to date, for work that has been moved to a later base. */
export function followTarget(clone: Clone): void {
  const lines = refsFor(clone);
  const updates = lines.replace(/^(\w+) (.+)$/gm, "update $2 $1");
  if (existsSync(GIVEN_REFS) && spawnGit(["update-ref", "--stdin"], updates).success) writeFileSync(GIVEN_REFS, lines);
}

/** Gives a new repository the tags, branches, settings and ignore rules of the user's checkout. */
export function takeSurroundings(clone: Clone): void {
  const { objects } = clone;
  const given = (name: string): string => givenText(clone, name);
  const [lines, config] = [refsFor(clone), given("config")];
  mkdirSync(".git/info", { recursive: true });
  for (const file of [".git/packed-refs", GIVEN_REFS]) writeFileSync(file, lines);
  writeFileSync(".git/info/attributes", given("attributes"));
  writeFileSync(".git/info/exclude", given("exclude"));
  const filter = JSON.stringify(shellLine([SELF, "lfs-filter", objects]));
  const lfs = `[filter "lfs"]\nprocess = ${filter}\nrequired = true\n`;
  // With history that is not all here, as of a partial clone, git could not tidy up, and would keep saying so.
  const settings = `${config}${lfs}${textOf(join(objects, FILTERED, ".config"))}[gc] auto = 0\n`;
  // A shared checkout has them already. They are not an `include`, with which Claude Code will not run `git status`.
  if (!textOf(".git/config").includes(settings)) appendFileSync(".git/config", settings);
}
