import { git } from "../../../ground/host/git.ts";
import { CHECKPOINT_TRAILER } from "../../../ground/protocol/attempt-spec.ts";
import { plainLines } from "../../../ground/protocol/plain-text.ts";
import type { Delta, NewCommit } from "./applying.ts";
import { applyDelta, commitTree } from "./applying.ts";

/** More commits than this are made into one. */
const MOST_REPLAYED = 200;

export const CONFLICT_START = "^<<<<<<<( |$)";

/** A commit that is still to be given its parent. */
export type Step = Pick<NewCommit, "tree" | "message" | "author" | "authoredAt">;

/** Whether each commit between two is fit to be in history: no checkpoint, and none with conflict markers. */
export async function hasWholeCommits(mirror: string, { from, to }: Delta): Promise<boolean> {
  const finds = (...filter: string[]): Promise<string> =>
    git(mirror, ["log", "--format=%H", "--no-patch", "--no-textconv", "--max-count=1", ...filter, `${from}..${to}`]);
  const found = await Promise.all([finds(`--grep=^${CHECKPOINT_TRAILER}:`), finds(`-G${CONFLICT_START}`)]);
  return found.join("") === "";
}

/** Whether the messages between two commits are free of what a terminal would obey or reorder. */
export async function hasPlainMessages(mirror: string, { from, to }: Delta): Promise<boolean> {
  const messages = await git(mirror, ["log", "--no-show-signature", "--format=%B", `${from}..${to}`]);
  return plainLines(messages) === messages;
}

/**
 * The commits of a change, each made again on top of `onto` and ending in the tree `expected`. It gives undefined when
 * that cannot be done, and the change must then be made as one. It must have the mirror's turn.
 */
export async function replay(
  mirror: string,
  delta: Delta,
  onto: string,
  expected: string,
): Promise<Step[] | undefined> {
  const format = "--format=%H%n%P%n%an%n%ae%n%aI%n%B";
  const log = await git(mirror, [
    "log",
    "-z",
    "--reverse",
    "--no-show-signature",
    format,
    `${delta.from}..${delta.to}`,
  ]);
  const commits = log.split("\0").filter(Boolean);
  if (commits.length > MOST_REPLAYED || !(await hasWholeCommits(mirror, delta))) return undefined;
  const steps: Step[] = [];
  let [from, tip] = [delta.from, onto];
  for (const commit of commits) {
    const [to = "", parents, name = "", email = "", authoredAt, ...message] = commit.split("\n");
    const applied = parents === from && (await applyDelta(mirror, { from, to }, tip));
    if (!applied || applied.conflicts.length > 0) return undefined;
    steps.push({ tree: applied.tree, message: message.join("\n"), author: { name, email }, authoredAt });
    [from, tip] = [to, applied.tree];
  }
  return tip === expected ? steps : undefined;
}

/** Gives the last commit. */
export async function commitSteps(
  repository: string,
  parent: string,
  steps: Step[],
  rest?: Partial<NewCommit>,
): Promise<string> {
  let tip = parent;
  for (const step of steps) tip = await commitTree(repository, { ...step, ...rest, parents: [tip] });
  return tip;
}
