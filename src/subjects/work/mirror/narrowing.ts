import { rmSync } from "node:fs";
import { join } from "node:path";
import { git, tryGit } from "../../../ground/host/git.ts";
import { DEFAULT_AUTHOR } from "../../../ground/protocol/attempt-spec.ts";
import { PLAIN_DIFF } from "../../../ground/protocol/diff.ts";
import type { Applied, Delta } from "./applying.ts";
import { commitTree } from "./applying.ts";

/** Lines from `start` up to `end`, counted from 0. */
interface Range {
  start: number;
  end: number;
}

function rangeOf(line = "", count = "1"): Range {
  // An empty range is named by the line before it.
  const start = Number(line) - (count === "0" ? 0 : 1);
  return { start, end: start + Number(count) };
}

async function hunksIn(mirror: string, { from, to }: Delta, path: string): Promise<{ old: Range; fresh: Range }[]> {
  const diff = [...PLAIN_DIFF, "--unified=0", "--inter-hunk-context=0", `${from}:${path}`, `${to}:${path}`];
  const headers = (await tryGit(mirror, diff)).stdout.matchAll(/(?<=\n)@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g);
  return [...headers].map(([, a, b, c, d]) => ({ old: rangeOf(a, b), fresh: rangeOf(c, d) }));
}

/** Any bytes survive `raw`. */
const linesAt = async (mirror: string, tree: string, path: string): Promise<string[]> =>
  (await tryGit(mirror, ["cat-file", "blob", `${tree}:${path}`], { raw: true })).stdout.split("\n");

/** Whether a file has all of some lines, in their order. */
function hasAll(file: string[], lines: string[]): boolean {
  let found = 0;
  for (const line of file) if (line === lines[found]) found++;
  return found === lines.length;
}

/**
 * A file of `work`, with each hunk of a change made in it whose old lines the work has left alone. They are found by
 * their place, since a line of the work's own may read the same.
 */
async function withHunks(mirror: string, change: Delta, work: string, path: string): Promise<string | undefined> {
  const [theirs, own, wanted, lines] = await Promise.all([
    hunksIn(mirror, change, path),
    hunksIn(mirror, { from: change.from, to: work }, path),
    linesAt(mirror, change.to, path),
    linesAt(mirror, work, path),
  ]);
  const apart = theirs.filter(
    ({ old }) => old.end > old.start && own.every((one) => one.old.end <= old.start || one.old.start >= old.end),
  );
  // A file that the work has deleted or made binary has no hunks.
  if (own.length === 0 || apart.length === 0) return undefined;
  let result = lines;
  for (const { old, fresh } of apart.reverse()) {
    const above = own.findLast((one) => one.old.end <= old.start);
    const shift = above ? above.fresh.end - above.old.end : 0;
    result = result
      .slice(0, old.start + shift)
      .concat(wanted.slice(fresh.start, fresh.end), result.slice(old.end + shift));
  }
  return result.join("\n");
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
  const kept = new Map<string, string[]>();
  for (const path of wide.conflicts) {
    const text = await withHunks(mirror, change, work, path);
    if (text === undefined) continue;
    kept.set(path, text.replace(/\n$/, "").split("\n"));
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
  // Git may now take a line of the task's own for the dropped one that read the same, and drop it too.
  for (const [path, lines] of kept) if (!hasAll(await linesAt(mirror, narrow.tree, path), lines)) return wide;
  return Bun.deepEquals(narrow.conflicts, wide.conflicts) ? narrow : wide;
}
