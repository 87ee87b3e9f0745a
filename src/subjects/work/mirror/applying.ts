import { git, tryGit } from "../../../ground/host/git.ts";
import { DEFAULT_AUTHOR } from "../../../ground/protocol/attempt-spec.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import { plainLines } from "../../../ground/protocol/plain-text.ts";
import { contains, treeOf } from "./mirror.ts";

/** A merge driver from the user's config could be called up by a repository's attributes. */
const NO_USER_CONFIG = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
const USAGE_EXIT_CODE = 129;
const SIGNING_DEADLINE_MS = 120_000;

export interface Person {
  name: string;
  email: string;
}

export interface NewCommit {
  tree: string;
  parents: string[];
  message: string;
  author: Person;
  /** When it was written, in any form that git takes. Now by default. */
  authoredAt?: string;
  committer?: Person;
  committedAt?: string;
  /** As the repository's config says. */
  sign?: boolean;
}

export const gitTime = (ms: number): string => `@${Math.floor(ms / 1000)} +0000`;

export function commitTree(repository: string, commit: NewCommit): Promise<string> {
  const { tree, parents, message, author, committer = author, sign } = commit;
  const env = {
    GIT_AUTHOR_NAME: author.name,
    GIT_AUTHOR_EMAIL: author.email,
    GIT_AUTHOR_DATE: commit.authoredAt,
    GIT_COMMITTER_NAME: committer.name,
    GIT_COMMITTER_EMAIL: committer.email,
    GIT_COMMITTER_DATE: commit.committedAt,
  };
  const args = ["commit-tree", ...(sign ? ["-S"] : []), ...parents.flatMap((parent) => ["-p", parent]), tree];
  return git(repository, args, {
    env,
    stdin: Buffer.from(`${plainLines(message).trim()}\n`),
    timeoutMs: SIGNING_DEADLINE_MS,
  });
}

/** What changed between two commits. */
export interface Delta {
  from: string;
  to: string;
}

export interface Applied {
  /** With conflict markers in it, if there are `conflicts`. */
  tree: string;
  conflicts: string[];
}

/**
 * Makes one change on top of another commit, and brings nothing else of its history along. No files are checked out,
 * so nothing of the repository's own is run. It must have the mirror's turn.
 */
export async function applyDelta(mirror: string, { from, to }: Delta, onto: string): Promise<Applied> {
  const trees = await git(mirror, ["rev-parse", ...[from, to, onto].map((commit) => `${commit}^{tree}`)]);
  const [before = "", theirs = "", ours = ""] = trees.split("\n");
  if (ours === before || ours === theirs) return { tree: theirs, conflicts: [] };
  if (theirs === before) return { tree: ours, conflicts: [] };
  // Git takes a merge's base from history until 2.40, so each side gets a stand-in whose only parent is that base.
  const sides = await Promise.all(
    [ours, theirs].map((tree) =>
      commitTree(mirror, { tree, parents: [from], message: "Side", author: DEFAULT_AUTHOR }),
    ),
  );
  const merging = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ...sides];
  const { exitCode, stdout, stderr } = await tryGit(mirror, merging, { env: NO_USER_CONFIG });
  const [tree = "", ...conflicts] = stdout.split("\0").filter(Boolean);
  if (exitCode === USAGE_EXIT_CODE) throw new ColibriError("INVALID_REPO", "Merging needs git 2.38 or later.");
  if (exitCode > 1 || tree === "") throw new ColibriError("INVALID_REPO", `git could not merge: ${stderr.trim()}`);
  // Such as a file that one side added to a directory which the other renamed.
  return { tree, conflicts: exitCode === 1 && conflicts.length === 0 ? ["(a renamed directory)"] : conflicts };
}

/**
 * Applies a change, and says whether it was there already: it adds nothing, or it conflicts only because it was merged
 * and has been built on since. It must have the mirror's turn.
 */
export async function tryDelta(
  mirror: string,
  delta: Delta,
  onto: string,
  ontoTree?: string,
): Promise<Applied & { present: boolean }> {
  const { tree, conflicts } = await applyDelta(mirror, delta, onto);
  const present =
    conflicts.length > 0 ? await contains(mirror, onto, delta.to) : tree === (ontoTree ?? (await treeOf(mirror, onto)));
  return { tree, conflicts, present };
}
