import { git } from "../../../ground/host/git.ts";
import { LFS_REF } from "../../../ground/host/given.ts";
import { WORK_REF } from "../../../ground/protocol/attempt-spec.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import { rootOf, type TaskRow } from "../../tasks/row.ts";
import { cleanCommits } from "../filters/cleaning.ts";
import { pinLfs, receiveLfs } from "./lfs.ts";
import { keepFor, withMirror } from "./mirror.ts";

const MAX_HEADER_BYTES = 1024 * 1024;

/**
 * Takes a bundle of a task's work into the mirror, through the checkout's filters, and gives its head. `cleaned` gives what
 * any commit of the bundle became. The bundle was made inside the sandbox, so nothing in it is trusted.
 * `git fetch` checks a bundle's objects only since git 2.46, so its pack goes through
 * `index-pack` directly.
 */
export function unbundle(
  mirror: string,
  source: string,
  bundle: string,
  task: TaskRow,
): Promise<{ head: string; cleaned(commit: string): string }> {
  return withMirror(mirror, async () => {
    const file = Bun.file(bundle);
    const start = Buffer.from(await file.slice(0, MAX_HEADER_BYTES).bytes());
    const headerEnd = start.indexOf("\n\n");
    const refs = [...start.toString("utf8", 0, Math.max(headerEnd, 0)).matchAll(/^([0-9a-f]{40,64}) (.+)$/gm)];
    const head = refs.find(([, , name]) => name === WORK_REF)?.[1];
    if (!head) throw new ColibriError("INVALID_REPO", "The bundle names no commit.");
    await git(mirror, ["index-pack", "--stdin", "--fix-thin", "--strict"], {
      stdin: file.slice(headerEnd + 2),
    });
    const lfs = refs.find(([, , name]) => name === LFS_REF);
    if (lfs?.[1]) await receiveLfs(mirror, source, lfs[1]);
    // Other branches and stashes that the agent left are kept too, so that removing its workspace loses nothing.
    const tips = refs.filter((ref) => ref !== lfs).map(([, commit = ""]) => commit);
    const made = await cleanCommits(mirror, source, rootOf(task), tips);
    const cleaned = (commit: string): string => made.get(commit) ?? commit;
    if (made.has(head)) await pinLfs(mirror, source, cleaned(head));
    await keepFor(mirror, task.id, tips.map(cleaned));
    return { head: cleaned(head), cleaned };
  });
}
