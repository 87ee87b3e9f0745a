import { tryGit } from "../../ground/host/git.ts";
import { pushCommit } from "../../ground/host/pushing.ts";
import { stripSecrets } from "../../ground/host/secrets.ts";
import { attemptDirectory } from "../../ground/host/task-directory.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Opening, Performed } from "../../ground/protocol/methods/gate.ts";
import type { AttemptRow } from "../tasks/attempt-row.ts";
import { laneOf, rootOf, taskByNo } from "../tasks/row.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { handOver } from "../work/mirror/handing-over.ts";
import { mirrorOf, withMirror } from "../work/mirror/mirror.ts";
import { unbundle } from "../work/mirror/unbundling.ts";
import { decisionOn } from "./decisions.ts";

const PUSH_DEADLINE_MS = 5 * 60_000;

/**
 * Makes a push that the gate allowed, from the user's repository: the sandbox has neither its remotes nor its
 * credentials. Where it goes comes from the record, not from the runner. Making it twice has the same result as once.
 */
export async function push(tasks: Tasks, attempt: AttemptRow, ask: number): Promise<Performed> {
  const { ledger, paths } = tasks;
  const opening: Opening | null = JSON.parse(decisionOn(ledger, attempt.id, ask)?.opening ?? "null");
  if (!opening?.push) throw new ColibriError("FORBIDDEN", "The gate has allowed no such push.");
  const { remote, branch, flags } = opening.push;
  const task = taskByNo(ledger, attempt.task);
  const source = laneOf(task).repo ?? "";
  // Git would take an unknown name for a path.
  if ((await tryGit(source, ["remote", "get-url", "--", remote])).exitCode !== 0) {
    return { exitCode: 1, output: `The repository has no remote named ${remote}.` };
  }
  const mirror = mirrorOf(paths, source);
  const { head } = await unbundle(mirror, source, `${attemptDirectory(paths.state, attempt.id).bundle}.push`, task);
  await withMirror(mirror, () => handOver(mirror, source, head, rootOf(task)));
  const { exitCode, stdout, stderr } = await pushCommit(
    source,
    { remote, commit: head, branch, flags },
    { timeoutMs: PUSH_DEADLINE_MS },
  );
  return { exitCode, output: stripSecrets(stdout + stderr) };
}
