import { rmSync } from "node:fs";
import { join } from "node:path";
import { git, tryGit } from "../../../ground/host/git.ts";
import { DEFAULT_AUTHOR } from "../../../ground/protocol/attempt-spec.ts";
import { PLAIN_DIFF } from "../../../ground/protocol/diff.ts";
import type { Applied, Delta } from "./applying.ts";
import { commitTree } from "./applying.ts";

const hasOnce = (text: string, part: string): boolean =>
  text.includes(part) && text.indexOf(part) === text.lastIndexOf(part);

/** A file of `work`, with each hunk of a change made in it whose old lines stand there whole and unmistakable. */
async function withHunks(mirror: string, { from, to }: Delta, work: string, path: string): Promise<string | undefined> {
  // Each line stands between two newlines, so that a search finds only whole ones. Any bytes survive `raw`.
  const read = async (...args: string[]): Promise<string> => `\n${(await tryGit(mirror, args, { raw: true })).stdout}`;
  const [before, patch, found] = await Promise.all([
    read("cat-file", "blob", `${from}:${path}`),
    read(...PLAIN_DIFF, "--unified=0", `${from}:${path}`, `${to}:${path}`),
    read("cat-file", "blob", `${work}:${path}`),
  ]);
  let text = found;
  for (const hunk of patch.split("\n@@ ").slice(1)) {
    const lines = hunk.split("\n").slice(1);
    const side = (sign: string): string =>
      `\n${lines.map((line) => (line[0] === sign ? `${line.slice(1)}\n` : "")).join("")}`;
    const old = side("-");
    if (old !== "\n" && hasOnce(before, old) && hasOnce(text, old)) text = text.replace(old, () => side("+"));
  }
  return text === found ? undefined : text.slice(1);
}

/**
 * Merges a task's `work` with a change that starts where it does, by calling `merge` on it. Git's markers would show
 * lines that the change has dropped as part of the task's side, and an agent that keeps both sides would bring them
 * back. So those are taken out first, unless that would settle a conflict unseen. It must have the mirror's turn.
 */
export async function mergeNarrowly(
  mirror: string,
  change: Delta,
  work: string,
  merge: (work: string) => Promise<Applied>,
): Promise<Applied> {
  const wide = await merge(work);
  const entries: string[] = [];
  for (const path of wide.conflicts) {
    const text = await withHunks(mirror, change, work, path);
    if (text === undefined) continue;
    const [mode] = (await git(mirror, ["--literal-pathspecs", "ls-tree", work, "--", path])).split(" ");
    const blob = await git(mirror, ["hash-object", "-w", "--stdin"], { stdin: Buffer.from(text, "latin1") });
    entries.push(`${mode} ${blob}\t${path}\0`);
  }
  if (entries.length === 0) return wide;
  const env = { GIT_INDEX_FILE: join(mirror, "narrowing.index") };
  // A crash may have left it.
  rmSync(`${env.GIT_INDEX_FILE}.lock`, { force: true });
  await git(mirror, ["read-tree", work], { env });
  await git(mirror, ["update-index", "-z", "--index-info"], { env, stdin: Buffer.from(entries.join("")) });
  const tree = await git(mirror, ["write-tree"], { env });
  rmSync(env.GIT_INDEX_FILE);
  const narrowed = await commitTree(mirror, { tree, parents: [work], message: "Narrowed", author: DEFAULT_AUTHOR });
  const narrow = await merge(narrowed);
  return Bun.deepEquals(narrow.conflicts, wide.conflicts) ? narrow : wide;
}
