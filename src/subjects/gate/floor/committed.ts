import { lstatSync } from "node:fs";
import { relative } from "node:path";
import { askGit } from "../../../ground/host/git.ts";
import type { Effect } from "../../../ground/protocol/effect.ts";

/** The commit that a task's workspace was made from. */
export interface Origin {
  repository: string;
  commit: string;
}

/**
 * The files among a call's secrets that are committed, and so are no secret from whoever has the repository. In someone's
 * own checkout, which has no `origin`, a file counts only while it is as committed.
 */
export async function committedAmong(effects: Effect[], workspace: string, origin?: Origin): Promise<string[]> {
  const { repository, commit } = origin ?? { repository: workspace, commit: "HEAD" };
  const committed: string[] = [];
  for (const { target } of effects.filter(({ secret, place }) => secret && place === "workspace")) {
    const oid = await askGit(repository, [
      "rev-parse",
      "--verify",
      "--quiet",
      `${commit}:${relative(workspace, target)}`,
    ]);
    const isAsCommitted = async (): Promise<boolean> =>
      !!lstatSync(target, { throwIfNoEntry: false })?.isFile() &&
      (await askGit(repository, ["hash-object", "--no-filters", "--", target])) === oid;
    if (oid && (origin || (await isAsCommitted()))) committed.push(target);
  }
  return committed;
}
