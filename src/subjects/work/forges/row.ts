import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { Reader } from "../../../ground/ledger/sql.ts";
import type { Pull } from "../../../ground/protocol/methods/pulls.ts";
import { taskByNo } from "../../tasks/row.ts";
import { revisionByNo } from "../revisions/row.ts";

export interface PullRow {
  no: number;
  task: number;
  repo: string;
  state: "opening" | "open" | "merged" | "closed";
  asked: "ready" | "draft" | null;
  remote: string;
  fork: string;
  branch: string;
  target: string;
  base: string;
  number: number | null;
  url: string | null;
  revision: number | null;
  tip: string | null;
  next: string | null;
  seen: string;
  rounds: number;
  cost_before: number;
  problem: string | null;
}

const MOST_WATCHED = 100;
const WATCHED = "FROM pulls INDEXED BY pulls_watched WHERE (state = 'closed' OR asked IS NOT NULL)";

export const pullOf = (reader: Reader, task: number): PullRow | undefined =>
  reader.get("SELECT * FROM pulls WHERE task = ?", task);

export function openPullOf(reader: Reader, task: number): PullRow | undefined {
  const pull = pullOf(reader, task);
  return pull?.state === "open" ? pull : undefined;
}

/** In the order in which they were opened, so one comes after the one that it is stacked on. */
export const openPulls = (reader: Reader): PullRow[] =>
  reader.all("SELECT * FROM pulls INDEXED BY pulls_open WHERE state = 'open' ORDER BY no");

/** Those that are not open, but may become so: closed ones, and those that are being opened. Oldest first. */
export const watchedPulls = (reader: Reader, repo: string): PullRow[] =>
  reader.all<PullRow>(`SELECT * ${WATCHED} AND repo = ? ORDER BY no DESC LIMIT ?`, repo, MOST_WATCHED).reverse();

export const reposWithWatchedPulls = (reader: Reader): string[] =>
  reader.all<{ repo: string }>(`SELECT DISTINCT repo ${WATCHED}`).map(({ repo }) => repo);

export type NewRow = Pick<
  PullRow,
  "task" | "repo" | "asked" | "remote" | "fork" | "branch" | "target" | "tip" | "next" | "seen" | "cost_before"
>;

/** Takes the place of the task's last one. */
export function startPull(tx: Tx, pull: NewRow): void {
  tx.run(
    `INSERT OR REPLACE INTO pulls (task, repo, state, asked, remote, fork, branch, target, base, tip, next, seen, cost_before)
     VALUES ($task, $repo, 'opening', $asked, $remote, $fork, $branch, $target, $target, $tip, $next, $seen, $cost_before)`,
    pull,
  );
}

/** Changes the row, and `pull` with it. */
export function updatePull(tx: Tx, pull: PullRow, update: Partial<PullRow>): void {
  tx.run(
    `UPDATE pulls SET state = $state, asked = $asked, target = $target, base = $base, number = $number, url = $url,
       revision = $revision, tip = $tip, next = $next, seen = $seen, rounds = $rounds, cost_before = $cost_before,
       problem = $problem WHERE no = $no`,
    { ...pull, ...update },
  );
  Object.assign(pull, update);
}

export function pullView(reader: Reader, pull: PullRow): Pull {
  const { id, title } = taskByNo(reader, pull.task);
  const { repo, url, branch, base, revision, rounds, problem } = pull;
  return {
    ...{ taskId: id, title, repo, url: url ?? "", branch, base, rounds },
    revision: revision === null ? undefined : revisionByNo(reader, revision).number,
    problem: problem ?? undefined,
  };
}
