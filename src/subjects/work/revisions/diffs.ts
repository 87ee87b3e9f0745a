import { tryGit } from "../../../ground/host/git.ts";
import type { Reader } from "../../../ground/ledger/sql.ts";
import type { Ground } from "../../../ground/ledger/subject.ts";
import { type Diff, type DiffQuestion, diffArguments } from "../../../ground/protocol/diff.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { Compared } from "../../../ground/protocol/methods/reading.ts";
import type { ParsedParams, Result } from "../../../ground/protocol/methods.ts";
import { counted } from "../../../ground/protocol/wording.ts";
import { liveRoleOf } from "../../tasks/attempt-row.ts";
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

/** The two ends of one of a task's diffs, in the mirror. */
export interface Span {
  mirror: string;
  /** The commit that the task's own change starts from. */
  base: string;
  from: string;
  to: string;
  revision?: RevisionRow;
}

type Sides = Pick<Span, "mirror" | "base" | "revision"> & { head: string; earlier?: RevisionRow };

function sidesOf({ ledger, paths }: Ground, task: TaskRow, { revision: number, since }: Compared): Sides {
  const source = laneOf(task).repo;
  if (source === undefined) {
    throw new ColibriError("CONFLICT", `Task ${task.id} has no repository. For its files: colibri show ${task.id}`);
  }
  const newest = task.status === "done" ? newestRevision(ledger, task.no) : undefined;
  const revision = number === undefined ? newest : numbered(ledger, task, number);
  const { base, head = base } = revision ?? { base: baseOf(task), head: workOf(task).head };
  const earlier = since === undefined ? undefined : numbered(ledger, task, since);
  return { mirror: mirrorOf(paths, source), base, head, revision, earlier };
}

/** Where the diff of a revision, or else of a task's saved work, starts and ends. */
export async function spanOf(ground: Ground, task: TaskRow, compared: Compared): Promise<Span> {
  const { mirror, base, head, revision, earlier } = sidesOf(ground, task, compared);
  if (!(await hasCommit(mirror, head))) {
    throw new ColibriError("NOT_FOUND", `The work of task ${task.id} is no longer kept (retention.mirror_age).`);
  }
  return { mirror, base, from: earlier ? await asOn(mirror, earlier, base) : base, to: head, revision };
}

/** What a running task has changed so far. Gives undefined if it is not running, or a revision is meant. */
export async function runningDiff(
  ground: Ground,
  task: TaskRow,
  compared: Compared,
  form: Omit<DiffQuestion, "base">,
): Promise<Diff | undefined> {
  const { base, revision, earlier } = sidesOf(ground, task, compared);
  if (revision || !task.live_attempt || liveRoleOf(ground.ledger, task) === "review") return undefined;
  return liveDiff(task.live_attempt, { ...form, base: earlier?.head ?? base });
}

export async function boundedDiff(
  mirror: string,
  args: string[],
  { raw = false, maxBytes = MAX_DIFF_BYTES } = {},
): Promise<Diff> {
  const { exitCode, stdout, stderr } = await tryGit(mirror, args, { maxBytes, raw });
  if (exitCode !== 0 && stderr !== "") throw new ColibriError("INVALID_REPO", `git diff failed: ${stderr.trim()}`);
  return {
    diff: stdout.slice(0, maxBytes),
    truncated: exitCode !== 0 || Buffer.byteLength(stdout, raw ? "latin1" : "utf8") > maxBytes,
  };
}

/** What a running task has changed so far, or else its saved work. */
export async function diffOf(
  ground: Ground,
  task: TaskRow,
  params: ParsedParams<"task.diff">,
): Promise<Result<"task.diff">> {
  const { stat, raw, since } = params;
  const live = await runningDiff(ground, task, params, { stat, raw });
  if (live) return live;
  const { mirror, from, to, revision } = await spanOf(ground, task, params);
  const diff = await boundedDiff(mirror, [...diffArguments({ stat }), from, to], { raw });
  return { ...diff, marks: revision && since === undefined ? marksOn(revision) : undefined };
}
