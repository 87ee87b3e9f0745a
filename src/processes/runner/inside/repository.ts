import { writeFileSync } from "node:fs";
import { git } from "./git.ts";

/** What is needed to make the workspace's repository. */
export interface Clone {
  /** The mirror's objects, as the sandbox sees them. */
  objects: string;
  /** The mirror's list of commits whose parents it lacks. */
  shallow: string;
  branch: string;
  start: string;
  /** The user's branch that the work is for, and the commit of it that the work is based on. */
  target?: { name: string; commit: string };
}

/** Makes an empty repository in the current directory that borrows the mirror's objects. */
export function initRepository({ objects, shallow, branch, start }: Clone): void {
  const format = start.length === 40 ? "sha1" : "sha256";
  git(["init", "--quiet", "--template=", `--initial-branch=${branch}`, `--object-format=${format}`]);
  writeFileSync(".git/objects/info/alternates", `${objects}\n`);
  if (shallow !== "") writeFileSync(".git/shallow", shallow);
}
