import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { Reader } from "../../../ground/ledger/sql.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { Landing } from "../../../ground/protocol/methods/work.ts";
import { taskByNo } from "../../tasks/row.ts";
import type { RevisionRow } from "../revisions/row.ts";
import { revisionByNo } from "../revisions/row.ts";

export interface LandingRow {
  no: number;
  batch: number;
  task: number;
  revision: number | null;
  repo: string;
  target: string;
  head: string;
  state: Landing["state"];
  /** Set just before the target is moved: where it was, and the commit that brings this work. */
  onto: string | null;
  merged: string | null;
  /** Its place among the commits of its batch. */
  place: number;
  detail: string | null;
}

const OPEN = "state IN ('queued', 'checking')";

export const isOpen = ({ state }: Pick<Landing, "state">): boolean => state === "queued" || state === "checking";

export function landingByNo(reader: Reader, no: number): LandingRow {
  const landing = reader.get<LandingRow>("SELECT * FROM landings WHERE no = ?", no);
  if (!landing) throw new ColibriError("NOT_FOUND", `There is no landing ${no}.`);
  return landing;
}

const landingsOf = (reader: Reader, { task, no }: RevisionRow): LandingRow[] =>
  reader.all("SELECT * FROM landings WHERE task = ? AND revision = ? ORDER BY no", task, no);

export const wasEverToLand = (reader: Reader, task: number): boolean =>
  reader.get("SELECT 1 FROM landings WHERE task = ?", task) !== undefined;

export const lastLanding = (reader: Reader, revision: RevisionRow): LandingRow | undefined =>
  landingsOf(reader, revision).at(-1);
export const openLandingsOf = (reader: Reader, revision: RevisionRow): LandingRow[] =>
  landingsOf(reader, revision).filter(isOpen);
export const isBeingLanded = (reader: Reader, revision: RevisionRow): boolean =>
  openLandingsOf(reader, revision).length > 0;

/** Whether its landing is past the point at which it could be called off. */
export const isBeingWritten = (reader: Reader, revision: RevisionRow): boolean =>
  openLandingsOf(reader, revision).some(({ merged }) => merged !== null);

export const isOnAnyTarget = (reader: Reader, revision: RevisionRow): boolean =>
  landingsOf(reader, revision).some(({ state }) => state === "landed");

/** Whether a commit of a task's landed and was taken off again. After a revert it is still in the target's history. */
export const wasTakenOff = (reader: Reader, { task, head }: Pick<LandingRow, "task" | "head">): boolean =>
  reader.get(
    "SELECT 1 FROM landings WHERE task = ? AND head = ? AND state = 'refused' AND merged IS NOT NULL",
    ...[task, head],
  ) !== undefined;

/** One that landed within another's work has no landing of its own, and is taken to be on any target. */
export function hasLandedOn(reader: Reader, revision: RevisionRow, target: string): boolean {
  if (revision.state !== "landed") return false;
  const own = landingsOf(reader, revision).filter((one) => one.state === "landed" || (one.merged && !isOpen(one)));
  return own.length === 0 || own.some((landing) => landing.state === "landed" && landing.target === target);
}

/** Landings that are known to have been on a branch of the user's, which a pull request's may not be yet. */
const MOVES =
  "FROM landings INDEXED BY landings_moves WHERE state = 'landed' AND onto IS NOT NULL AND revision IS NOT NULL";

export function movedTargets(reader: Reader, repo: string): string[] {
  const targets: string[] = [];
  const next = (after: string): LandingRow | undefined =>
    reader.get(`SELECT * ${MOVES} AND repo = ? AND target > ? ORDER BY target LIMIT 1`, repo, after);
  for (let row = next(""); row; row = next(row.target)) targets.push(row.target);
  return targets;
}

/** The one before this among a target's commits, or its newest. */
export function lastMoveBefore(
  reader: Reader,
  {
    repo,
    target,
    batch = Number.MAX_SAFE_INTEGER,
    place = 0,
  }: Pick<LandingRow, "repo" | "target"> & Partial<LandingRow>,
): LandingRow | undefined {
  return reader.get(
    `SELECT * ${MOVES} AND repo = ? AND target = ? AND (batch, place) < (?, ?) ORDER BY batch DESC, place DESC LIMIT 1`,
    ...[repo, target, batch, place],
  );
}

/** A target's landings that were made by one of some commits, or are of one of some tasks. Newest first. */
export function movesAmong(
  reader: Reader,
  repo: string,
  target: string,
  commits: string[],
  tasks: number[],
): LandingRow[] {
  const listed = "IN (SELECT value FROM json_each(?))";
  return reader.all(
    `SELECT * ${MOVES} AND repo = ? AND target = ?
     AND (merged ${listed} OR task ${listed}) ORDER BY batch DESC, place DESC`,
    ...[repo, target, JSON.stringify(commits), JSON.stringify(tasks)],
  );
}

export const openLandings = (reader: Reader): LandingRow[] =>
  reader.all(`SELECT * FROM landings INDEXED BY landings_open WHERE ${OPEN} ORDER BY no`);

export function landingView(reader: Reader, landing: LandingRow): Landing {
  return {
    id: landing.no,
    taskId: taskByNo(reader, landing.task).id,
    revision: landing.revision === null ? undefined : revisionByNo(reader, landing.revision).number,
    repo: landing.repo,
    target: landing.target,
    state: landing.state,
    commit: landing.merged ?? undefined,
    detail: landing.detail ?? undefined,
  };
}

function announceLanding(tx: Tx, no: number): Landing {
  const landing = landingView(tx, landingByNo(tx, no));
  tx.emit("landing.changed", { landing });
  return landing;
}

export const nextBatch = (reader: Reader): number =>
  (reader.get<{ no: number | null }>("SELECT max(no) AS no FROM landings")?.no ?? 0) + 1;

export function insertLanding(
  tx: Tx,
  revision: RevisionRow,
  landing: Pick<LandingRow, "target" | "state"> & Partial<Pick<LandingRow, "batch" | "onto" | "merged" | "detail">>,
): Landing {
  const { task, repo, head } = revision;
  const { lastInsertRowid } = tx.run(
    `INSERT INTO landings (batch, task, revision, repo, target, head, state, onto, merged, detail)
     VALUES ($batch, $task, $revision, $repo, $target, $head, $state, $onto, $merged, $detail)`,
    {
      batch: nextBatch(tx),
      onto: null,
      merged: null,
      detail: null,
      ...landing,
      task,
      repo,
      head,
      revision: revision.no,
    },
  );
  return announceLanding(tx, lastInsertRowid);
}

export function updateLanding(
  tx: Tx,
  no: number,
  update: Partial<Pick<LandingRow, "state" | "onto" | "merged" | "place" | "detail">>,
): void {
  const before = landingByNo(tx, no);
  tx.run(
    "UPDATE landings SET state = $state, onto = $onto, merged = $merged, place = $place, detail = $detail WHERE no = $no",
    { ...before, ...update },
  );
  if (update.state !== undefined && update.state !== before.state) announceLanding(tx, no);
}
