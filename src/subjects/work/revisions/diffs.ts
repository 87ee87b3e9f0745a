import { tryGit } from "../../../ground/host/git.ts";
import type { Reader } from "../../../ground/ledger/sql.ts";
import type { Ground } from "../../../ground/ledger/subject.ts";
import { diffArguments } from "../../../ground/protocol/diff.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { ParsedParams, Result } from "../../../ground/protocol/methods.ts";
import { counted } from "../../../ground/protocol/wording.ts";
import type { TaskRow } from "../../tasks/row.ts";
import { baseOf, laneOf, workOf } from "../../tasks/row.ts";
import { applyDelta } from "../mirror/applying.ts";
import { liveDiff } from "../mirror/live-diffs.ts";
import { hasCommit, mirrorOf, withMirror } from "../mirror/mirror.ts";
import type { RevisionRow } from "./row.ts";
import { marksOn, newestRevision, ownChangeOf, revisionsOf } from "./row.ts";

const MAX_DIFF_BYTES = 8 * 1024 * 1024;

function numbered(reader: Reader, task: TaskRow, number: number): RevisionRow {
  const all = revisionsOf(reader, task.no);
  const revision = all[number - 1];
  if (revision) return revision;
  throw new ColibriError(
    "NOT_FOUND",
    `Task ${task.id} has no revision ${number}. It has ${counted(all.length, "revision")}.`,
  );
}

/** An earlier revision as it would be on a later base, so that a diff from it shows nothing that merely moved beneath. */
async function asOn(mirror: string, earlier: RevisionRow, base: string): Promise<string> {
  if (earlier.base === base || earlier.head === base) return earlier.head;
  return (await withMirror(mirror, () => applyDelta(mirror, ownChangeOf(earlier), base))).tree;
}

/** What a running task has changed so far, or else its saved work. */
export async function diffOf(
  ground: Ground,
  task: TaskRow,
  params: ParsedParams<"task.diff">,
): Promise<Result<"task.diff">> {
  const { ledger, paths } = ground;
  const { stat, raw, revision: number, since } = params;
  const source = laneOf(task).repo;
  if (source === undefined) {
    throw new ColibriError("CONFLICT", `Task ${task.id} has no repository. For its files: colibri show ${task.id}`);
  }
  const mirror = mirrorOf(paths, source);
  const newest = task.status === "done" ? newestRevision(ledger, task.no) : undefined;
  const shown = number === undefined ? newest : numbered(ledger, task, number);
  const { base, head = base } = shown ?? { base: baseOf(task), head: workOf(task).head };
  const earlier = since === undefined ? undefined : numbered(ledger, task, since);
  const live =
    !shown && task.live_attempt && (await liveDiff(task.live_attempt, { base: earlier?.head ?? base, stat, raw }));
  if (live) return live;
  if (!(await hasCommit(mirror, head))) {
    throw new ColibriError("NOT_FOUND", `The work of task ${task.id} is no longer kept (retention.mirror_age).`);
  }
  const from = earlier ? await asOn(mirror, earlier, base) : base;
  const { exitCode, stdout, stderr } = await tryGit(mirror, [...diffArguments(stat), from, head], {
    maxBytes: MAX_DIFF_BYTES,
    raw,
  });
  if (exitCode !== 0 && stderr !== "") throw new ColibriError("INVALID_REPO", `git diff failed: ${stderr.trim()}`);
  const truncated = exitCode !== 0 || stdout.length > MAX_DIFF_BYTES;
  return { diff: stdout.slice(0, MAX_DIFF_BYTES), truncated, marks: shown && !earlier ? marksOn(shown) : undefined };
}
