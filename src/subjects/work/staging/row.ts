import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { Reader } from "../../../ground/ledger/sql.ts";
import type { Staging } from "../../../ground/protocol/methods/work.ts";

export interface StagingRow {
  repo: string;
  target: string;
  state: Staging["state"];
  head: string | null;
  tasks: string;
  published: string | null;
  detail: string | null;
}

export const stagingBranch = (target: string): string => `colibri/next/${target}`;

export const stagingOf = (reader: Reader, repo: string, target: string): StagingRow | undefined =>
  reader.get("SELECT * FROM stagings WHERE repo = ? AND target = ?", repo, target);

export const allStagings = (reader: Reader): StagingRow[] => reader.all("SELECT * FROM stagings");

export function stagingView({ repo, target, state, head, tasks, detail }: StagingRow): Staging {
  return {
    repo,
    target,
    branch: stagingBranch(target),
    commit: head ?? undefined,
    state,
    tasks: JSON.parse(tasks),
    detail: detail ?? undefined,
  };
}

/** Those that hold work, or are about to. */
export const activeStagings = (reader: Reader): Staging[] =>
  allStagings(reader)
    .map(stagingView)
    .filter(({ tasks, state }) => tasks.length > 0 || state !== "green");

export function updateStaging(tx: Tx, repo: string, target: string, update: Partial<StagingRow>): void {
  const before = stagingOf(tx, repo, target);
  const row: StagingRow = {
    repo,
    target,
    state: "green",
    head: null,
    tasks: "[]",
    published: null,
    detail: null,
    ...before,
    ...update,
  };
  if (Bun.deepEquals(before, row)) return;
  tx.run(
    "REPLACE INTO stagings (repo, target, state, head, tasks, published, detail) VALUES ($repo, $target, $state, $head, $tasks, $published, $detail)",
    row,
  );
  tx.emit("staging.changed", { staging: stagingView(row) });
}
