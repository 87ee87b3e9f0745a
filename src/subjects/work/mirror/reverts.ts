import { git } from "../../../ground/host/git.ts";

/** How many of a branch's newest commits are read. */
const MOST_READ = 1000;

export interface Reverts {
  /** The commits that revert another, and have not been reverted themselves. */
  standing: string[];
  /** The commits that any revert names. */
  named: string[];
  /** The ids of the tasks whose trailers those have. */
  tasks: string[];
}

const allOf = (text: string, pattern: RegExp): string[] => [...text.matchAll(pattern)].map(([, found = ""]) => found);

/** The reverts on a branch, known by the sentence that git puts in their messages. */
export async function revertsOn(repository: string, tip: string): Promise<Reverts> {
  const log = ["log", "--no-show-signature", `--max-count=${MOST_READ}`, "--format=%H%n%B", "-z", tip, "--"];
  const entries = (await git(repository, log)).split("\0");
  const idOf = (entry: string): string => entry.slice(0, tip.length);
  const reverts: Reverts = { standing: [], named: [], tasks: [] };
  const undone = new Set<string>();
  for (const entry of entries) {
    const stands = !undone.has(idOf(entry));
    // `git revert --reference` shortens the id.
    const names = allOf(entry, /This reverts commit ([0-9a-f]{7,})/g);
    if (stands && names.length > 0) reverts.standing.push(idOf(entry));
    for (const reverted of names.map((name) => entries.find((other) => other.startsWith(name)) ?? name)) {
      if (stands) undone.add(idOf(reverted));
      reverts.named.push(idOf(reverted));
      reverts.tasks.push(...allOf(reverted, /^ *Colibri-Task: (\S+)$/gm));
    }
  }
  return reverts;
}
