import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { Reader } from "../../../ground/ledger/sql.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import { inBrief, type LineMarks } from "../../../ground/protocol/evidence.ts";
import { briefReview, type Review } from "../../../ground/protocol/review.ts";
import type { Closing, Grade, LeastGrade, Revision } from "../../../ground/protocol/revision.ts";
import type { Changes, Check } from "../../../ground/protocol/task.ts";
import { baseOf, type Include, laneOf, type TaskRow, taskByNo, workOf } from "../../tasks/row.ts";
import type { Delta } from "../mirror/applying.ts";
import type { Breach } from "../workshop.ts";

/** Only a task's newest revision can be `open` or `empty`, which is one that has nothing of its own to land. */
export type RevisionState = "open" | "empty" | "superseded" | "rejected" | "proposed" | "landed";

export interface RevisionRow {
  no: number;
  task: number;
  number: number;
  repo: string;
  target: string | null;
  root: string;
  base: string;
  head: string;
  by: Revision["by"];
  closing: string;
  changes: string;
  created_at: number;
  state: RevisionState;
  checked: string | null;
  grade: Grade | null;
  requires: LeastGrade | null;
  marks: string | null;
  review: string | null;
  breaches: string | null;
  clash: string | null;
  accepted_at: number | null;
  message: string | null;
  landed_as: string | null;
}

/** Why a revision does not go on top of its target and the work before it. */
export interface Clash {
  /** The commit that it was tried on. */
  onto: string;
  detail: string;
  /** Of one that a landing found: where that landing left the target. */
  leftAt?: string;
  /** Set while it waits for its turn to go back to its agent: what was found. */
  queued?: { conflicts?: string[]; check?: Check };
}

export const closingIn = (revision: RevisionRow): Closing => JSON.parse(revision.closing);
export const changesIn = (revision: RevisionRow): Changes => JSON.parse(revision.changes);
export const checkOn = (revision: RevisionRow): Check | undefined =>
  JSON.parse(revision.checked ?? "null") ?? undefined;
export const marksOn = (revision: RevisionRow): LineMarks | undefined =>
  JSON.parse(revision.marks ?? "null") ?? undefined;
export const reviewOn = (revision: RevisionRow): Review | undefined =>
  JSON.parse(revision.review ?? "null") ?? undefined;
export const breachesIn = (revision: RevisionRow): Breach[] => JSON.parse(revision.breaches ?? "[]");
export const clashOf = (revision: RevisionRow): Clash | undefined => JSON.parse(revision.clash ?? "null") ?? undefined;
export const ownChangeOf = ({ base, head }: RevisionRow): Delta => ({ from: base, to: head });

export function revisionByNo(reader: Reader, no: number): RevisionRow {
  const revision = reader.get<RevisionRow>("SELECT * FROM revisions WHERE no = ?", no);
  if (!revision) throw new ColibriError("INTERNAL", `Revision number ${no} is missing from the ledger.`);
  return revision;
}

export const newestRevision = (reader: Reader, task: number): RevisionRow | undefined =>
  reader.get("SELECT * FROM revisions WHERE task = ? ORDER BY number DESC LIMIT 1", task);

export const revisionsOf = (reader: Reader, task: number): RevisionRow[] =>
  reader.all("SELECT * FROM revisions WHERE task = ? ORDER BY number", task);

/** A task's revisions, without those that choosing another candidate has set aside. */
export function revisionsSinceChoice(reader: Reader, task: TaskRow): RevisionRow[] {
  const first = workOf(task).adoptions?.at(-1)?.revision ?? 0;
  return revisionsOf(reader, task.no).filter(({ number }) => number >= first);
}

/** Of all revisions of some tasks, each task's oldest first. */
export const statesOfRevisions = (reader: Reader, tasks: number[]): Pick<RevisionRow, "task" | "state">[] =>
  reader.all(
    "SELECT task, state FROM revisions WHERE task IN (SELECT value FROM json_each(?)) ORDER BY task, number",
    JSON.stringify(tasks),
  );

/** The revisions of the same change that came before one. */
export function forerunners(reader: Reader, revision: RevisionRow): RevisionRow[] {
  const earlier = revisionsSinceChoice(reader, taskByNo(reader, revision.task)).filter(({ no }) => no < revision.no);
  return earlier.slice(earlier.findLastIndex(({ state }) => state === "landed") + 1);
}

/** Whether an earlier revision has landed since this one was recorded. Its change must then be counted from that one. */
export function missedLanding(reader: Reader, task: TaskRow, revision: RevisionRow): boolean {
  const base = baseOf(task);
  if (revision.base === base) return false;
  return revisionsOf(reader, task.no).some(({ state, head }) => state === "landed" && head === base);
}

/** The message that the same change had when it was last handed in. */
export const earlierMessage = (previous: RevisionRow | undefined): string | undefined =>
  previous && previous.state !== "landed" ? (previous.message ?? closingIn(previous).message) : undefined;

export const revisionsInReview = (reader: Reader): RevisionRow[] =>
  reader.all("SELECT * FROM revisions INDEXED BY revisions_in_review WHERE review ->> 'verdict' = 'pending'");

/** Whether what is wrong with a revision can be put to an agent. The operator's own commits cannot. */
export const isAnswerable = (task: TaskRow, revision: RevisionRow | undefined): boolean =>
  laneOf(task).by === "agent" && task.kind === "run" && revision?.by !== "operator";

/** Oldest first, which is an order in which they can land. */
export function includedIn(reader: Reader, revision: RevisionRow): (RevisionRow & { within: number })[] {
  return reader.all(
    "SELECT revisions.*, within FROM includes CROSS JOIN revisions ON no = included WHERE revision = ? ORDER BY included",
    revision.no,
  );
}

/** The tasks whose work is still to land, and holds some revision of this one. */
export function tasksIncluding(reader: Reader, task: number): number[] {
  const rows = reader.all<{ task: number }>(
    `SELECT DISTINCT holder.task FROM revisions AS held CROSS JOIN includes ON included = held.no
     CROSS JOIN revisions AS holder ON holder.no = revision WHERE held.task = ? AND +holder.state IN ('open', 'proposed')`,
    task,
  );
  return rows.map((row) => row.task);
}

/** The newest of those that are still to be landed or turned down, oldest first. */
export function openRevisions(reader: Reader, limit: number, repo?: string): RevisionRow[] {
  const inRepo = repo === undefined ? "" : "AND repo = $repo";
  const newest = `SELECT * FROM revisions WHERE state = 'open' ${inRepo} ORDER BY no DESC LIMIT $limit`;
  return reader.all<RevisionRow>(newest, { repo, limit }).reverse();
}

/** The tasks of those revisions, newest first. */
export const tasksWithOpenWork = (reader: Reader, limit: number): number[] =>
  reader
    .all<Pick<RevisionRow, "task">>("SELECT task FROM revisions WHERE state = 'open' ORDER BY no DESC LIMIT ?", limit)
    .map(({ task }) => task);

export function insertRevision(
  tx: Tx,
  revision: Omit<RevisionRow, "no" | keyof Findings> & Pick<Findings, "state" | "breaches">,
  includes: Include[],
): RevisionRow {
  const { lastInsertRowid: no } = tx.run(
    `INSERT INTO revisions (task, number, repo, target, root, base, head, by, closing, changes, created_at, state, breaches)
     VALUES ($task, $number, $repo, $target, $root, $base, $head, $by, $closing, $changes, $created_at, $state, $breaches)`,
    revision,
  );
  for (const { revision: included, within = false } of includes) {
    tx.run("INSERT OR REPLACE INTO includes (revision, included, within) VALUES (?, ?, ?)", no, included, within);
  }
  return revisionByNo(tx, no);
}

/** What is found out or decided about a revision. The rest never changes. */
type Findings = Pick<
  RevisionRow,
  | "state"
  | "checked"
  | "grade"
  | "requires"
  | "marks"
  | "review"
  | "breaches"
  | "clash"
  | "accepted_at"
  | "message"
  | "landed_as"
>;

export function updateRevision(tx: Tx, no: number, update: Partial<Findings>): void {
  tx.run(
    `UPDATE revisions SET state = $state, checked = $checked, grade = $grade, breaches = $breaches, clash = $clash,
       requires = $requires, marks = $marks, review = $review, accepted_at = $accepted_at,
       message = $message, landed_as = $landed_as WHERE no = $no`,
    { ...revisionByNo(tx, no), ...update },
  );
}

/** The state of a newest revision about which nothing has been decided. A subtask's work lands in its parent's. */
export function undecidedState(task: TaskRow, { outcome }: Closing, { files }: Changes): RevisionState {
  return task.parent === null && (files > 0 || outcome !== "finished") ? "open" : "empty";
}

/** Whether a revision must keep up with what it builds on. One that is empty must too, as others may build on it. */
export const followsItsBase = (task: TaskRow, { state }: RevisionRow): boolean =>
  state === "open" || state === "proposed" || (state === "empty" && task.parent === null);

export function revisionView(revision: RevisionRow, inFull = false): Revision {
  const review = reviewOn(revision);
  const { number, base, head, by, grade, accepted_at, created_at } = revision;
  const [closing, evidence, marks] = [closingIn(revision), checkOn(revision)?.evidence, marksOn(revision)];
  return {
    ...{ number, base, head, by, ...closing },
    message: revision.message ?? closing.message,
    grade: grade ?? undefined,
    evidence: evidence && inBrief(evidence),
    lines: marks && { changed: marks.changed, needEyes: marks.needEyes },
    review: review && (inFull ? review : briefReview(review)),
    accepted: accepted_at !== null || undefined,
    createdAt: created_at,
  };
}

export function reposWithOpenWork(reader: Reader): string[] {
  const repos: string[] = [];
  const next = "SELECT repo FROM revisions WHERE state = 'open' AND repo > ? ORDER BY repo LIMIT 1";
  for (let row = reader.get<{ repo: string }>(next, ""); row; row = reader.get(next, row.repo)) repos.push(row.repo);
  return repos;
}
