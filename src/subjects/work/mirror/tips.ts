import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { askGit, git } from "../../../ground/host/git.ts";

const MOST_REMEMBERED = 20_000;
const AT_ONCE = 500;

const gitDirectories = new Map<string, string>();
/** By checkout and branch: where git last said that it was, and how its files looked just before. */
const remembered = new Map<string, { stamp: string; tip: string | undefined }>();

/** Git replaces a file to change it, so its inode changes even when its time does not. */
function stampOf(file: string): string {
  try {
    const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
    return stats ? `${stats.ino}:${stats.mtimeNs}:${stats.size}` : "";
  } catch {
    return "";
  }
}

async function stamper(checkout: string): Promise<(name: string) => string> {
  const known = gitDirectories.get(checkout);
  const directory =
    known && existsSync(known)
      ? known
      : await git(checkout, ["rev-parse", "--path-format=absolute", "--git-common-dir"]);
  gitDirectories.set(checkout, directory);
  const shared = ["packed-refs", "reftable/tables.list"].map((file) => stampOf(join(directory, file))).join();
  return (name) => `${shared},${stampOf(join(directory, "refs/heads", name))}`;
}

/** Text that changes whenever one of these branches does. A directory of branches stands for all in it. */
export async function stampOfBranches(checkout: string, names: string[]): Promise<string> {
  return names.map(await stamper(checkout)).join();
}

/**
 * Where branches of the user's are now; one that does not exist is undefined. Git is asked only about those whose
 * files have changed, so this is cheap enough for every read. It throws when the checkout cannot be read.
 */
export async function branchTips(checkout: string, names: string[]): Promise<Map<string, string | undefined>> {
  const stamp = await stamper(checkout);
  const tips = new Map<string, string | undefined>();
  const stale = new Map<string, string>();
  for (const name of names) {
    const [last, now] = [remembered.get(`${checkout}\0${name}`), stamp(name)];
    if (last?.stamp === now) tips.set(name, last.tip);
    else stale.set(name, now);
  }
  if (remembered.size > MOST_REMEMBERED) remembered.clear();
  for (const queue = [...stale]; queue.length > 0; ) {
    const asked = queue.splice(0, AT_ONCE);
    const refs = asked.map(([name]) => `refs/heads/${name}`);
    const listed = await git(checkout, ["for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", ...refs]);
    const found = new Map(listed.split("\n").map((line) => line.split(" ") as [string, string]));
    for (const [name, now] of asked) {
      tips.set(name, found.get(name));
      remembered.set(`${checkout}\0${name}`, { stamp: now, tip: found.get(name) });
    }
  }
  return tips;
}

export async function tipOf(checkout: string, branch: string): Promise<string | undefined> {
  return (await branchTips(checkout, [branch])).get(branch);
}

/** Where a branch is, and the checkout that has it, if any. */
export async function standingOf(checkout: string, branch: string): Promise<{ tip: string; checkedOutIn: string }> {
  const ref = `refs/heads/${branch}`;
  const listed = await git(checkout, ["for-each-ref", "--format=%(refname)%00%(objectname)%00%(worktreepath)", ref]);
  const [name, tip = "", checkedOutIn = ""] = listed.split("\0");
  // Git names a bare repository as the place where the branch of its HEAD is checked out.
  const mayBeBare = checkedOutIn !== "" && !existsSync(join(checkedOutIn, ".git"));
  const isBare = mayBeBare && (await askGit(checkedOutIn, ["rev-parse", "--is-bare-repository"])) === "true";
  return name === ref ? { tip, checkedOutIn: isBare ? "" : checkedOutIn } : { tip: "", checkedOutIn: "" };
}
