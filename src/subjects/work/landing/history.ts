import { repoConfig } from "../../../ground/config/repo-config.ts";
import { askGit, git } from "../../../ground/host/git.ts";
import { taskByNo } from "../../tasks/row.ts";
import { requireEncrypted } from "../filters/cleaning.ts";
import { branchOf } from "../heads/branches.ts";
import { authorOf } from "../heads/site.ts";
import type { Person } from "../mirror/applying.ts";
import { commitTree } from "../mirror/applying.ts";
import { handOver } from "../mirror/handing-over.ts";
import { contains, mirrorOf, withMirror } from "../mirror/mirror.ts";
import type { Step } from "../mirror/replaying.ts";
import { commitSteps, hasPlainMessages, hasWholeCommits, replay } from "../mirror/replaying.ts";
import { ownChangeOf } from "../revisions/row.ts";
import type { StackEntry } from "../staging/stack.ts";
import { commitMessageOf } from "../staging/stack.ts";
import type { Workshop } from "../workshop.ts";

interface Committer {
  committer?: Person;
  sign: boolean;
}

export async function committerIn(source: string): Promise<Committer> {
  const [name, email, sign] = await Promise.all([
    askGit(source, ["config", "user.name"]),
    askGit(source, ["config", "user.email"]),
    askGit(source, ["config", "--type=bool", "commit.gpgSign"]),
  ]);
  return { committer: name && email ? { name, email } : undefined, sign: sign === "true" };
}

/**
 * Makes the commits that are to land, in the user's repository and as its config says, so that no signing key is ever
 * near a sandbox. Each entry ends in exactly the tree that was stacked. Gives the last commit of each.
 */
export async function writeHistory(
  { tasks }: Workshop,
  source: string,
  onto: string,
  entries: StackEntry[],
): Promise<string[]> {
  const { ledger, config, paths } = tasks;
  const mirror = mirrorOf(paths, source);
  const style = repoConfig(config.current, source)?.history ?? "squash";
  const who = await committerIn(source);
  const bring = (commit: string): Promise<void> => handOver(mirror, source, commit, onto);

  const write = async ({ revision, tree, onto: beneath }: StackEntry, tip: string): Promise<string> => {
    const task = taskByNo(ledger, revision.task);
    const own = ownChangeOf(revision);
    const whole: Step = { tree, message: commitMessageOf(ledger, revision), author: authorOf(task) };
    // Where the task's own commits are just what would be made, they land as they are, and git knows its branch as merged.
    const asTheyAre =
      !who.sign && (style === "merge" ? await contains(source, tip, revision.base) : tip === revision.base);
    // The operator's message needs a commit of its own: the task's only one, or else the merge.
    const isReworded = revision.message !== null;
    const isOne = async (): Promise<boolean> =>
      (await git(mirror, ["rev-list", "--count", `${own.from}..${own.to}`])) === "1";
    if (style === "squash" || (isReworded && (style === "rebase" || (await isOne())))) {
      const shape = asTheyAre && (await git(mirror, ["log", "--max-count=1", "--format=%P%n%B", revision.head]));
      if (!shape || shape.trim() !== `${tip}\n${whole.message}`) return commitSteps(source, tip, [whole], who);
      return bring(revision.head).then(() => revision.head);
    }
    let head = revision.head;
    const isFit = async (): Promise<boolean> => (await hasWholeCommits(mirror, own)) && hasPlainMessages(mirror, own);
    if (asTheyAre && (await contains(mirror, head, revision.base)) && (await isFit())) {
      await bring(head);
      if (tip === revision.base && !isReworded) return head;
    } else {
      const steps = (await replay(mirror, own, beneath, tree)) ?? [whole];
      await bring(await commitSteps(mirror, beneath, steps));
      head = await commitSteps(source, tip, steps, who);
      if (style === "rebase") return head;
    }
    // Linters of commit messages know a merge by git's own wording.
    const message = `Merge branch '${branchOf(task)}': ${whole.message}`;
    return commitTree(source, { ...whole, ...who, message, parents: [tip, head] });
  };

  return withMirror(mirror, async () => {
    const top = entries.at(-1)?.commit ?? onto;
    await requireEncrypted(mirror, source, { from: onto, to: top });
    await bring(top);
    const commits: string[] = [];
    for (const entry of entries) commits.push(await write(entry, commits.at(-1) ?? onto));
    return commits;
  });
}
