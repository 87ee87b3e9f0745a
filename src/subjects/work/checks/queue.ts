import { repoConfig } from "../../../ground/config/repo-config.ts";
import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { Reader } from "../../../ground/ledger/sql.ts";
import type { CheckPurpose } from "../../../ground/protocol/attempt-spec.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { Grade } from "../../../ground/protocol/revision.ts";
import type { Check } from "../../../ground/protocol/task.ts";
import type { TaskRow } from "../../tasks/row.ts";
import { laneOf, requestOf } from "../../tasks/row.ts";
import type { Why } from "../../tasks/states.ts";
import type { Tasks } from "../../tasks/tasks.ts";

export interface CheckRow {
  no: number;
  /** The task whose tools, confinement and machine it runs with. */
  task: number;
  purpose: CheckPurpose;
  revision: number | null;
  key: string | null;
  command: string;
  root: string | null;
  base: string | null;
  head: string | null;
  suspects: string | null;
  hooks: string | null;
  state: "queued" | "running" | "ended";
  attempt: string | null;
  tries: number;
  result: string | null;
  problem: string | null;
  ended_at: number | null;
}

type Wanted = Pick<CheckRow, "task" | "purpose" | "command"> &
  Partial<Pick<CheckRow, "revision" | "key" | "root" | "base" | "head" | "suspects" | "hooks">>;

const UNSET = { revision: null, key: null, root: null, base: null, head: null, suspects: null, hooks: null };

export const resultOf = (row: CheckRow): (Check & { grade?: Grade }) | undefined =>
  JSON.parse(row.result ?? "null") ?? undefined;
export const problemOf = (row: CheckRow): Why | undefined => JSON.parse(row.problem ?? "null") ?? undefined;

export function checkByNo(reader: Reader, no: number): CheckRow {
  const row = reader.get<CheckRow>("SELECT * FROM checks WHERE no = ?", no);
  if (!row) throw new ColibriError("INTERNAL", `Check number ${no} is missing from the ledger.`);
  return row;
}

/** A digest of all that a check's result depends on: the files, the command, and what the sandbox is given. */
export function checkKey({ config }: Tasks, task: TaskRow, command: string, tree: string): string {
  const { repo, capabilities } = laneOf(task);
  const { setup, env, mounts, copy, forward, services } =
    repoConfig(config.current, repo, requestOf(task).directory ?? "") ?? {};
  const agent = config.current.agents[task.agent ?? ""];
  const machine = capabilities.filter((need) => !agent?.capabilities.includes(need));
  const tools = [
    agent?.env ?? {},
    agent?.mounts ?? [],
    agent?.placement === "node" || agent?.placement === "nomad" ? agent.placement : "",
  ];
  return Bun.SHA256.hash(
    JSON.stringify([repo, tree, command, setup, env, mounts, copy, forward, services, machine, tools]),
    "hex",
  );
}

export function queueCheck(tasks: Tasks, tx: Tx, wanted: Wanted): number {
  tx.afterCommit(tasks.dispatchSoon);
  return tx.run(
    `INSERT INTO checks (task, purpose, revision, key, command, root, base, head, suspects, hooks, state)
     VALUES ($task, $purpose, $revision, $key, $command, $root, $base, $head, $suspects, $hooks, 'queued')`,
    { ...UNSET, ...wanted },
  ).lastInsertRowid;
}

export const checksWithKey = (reader: Reader, key: string): CheckRow[] =>
  reader.all("SELECT * FROM checks WHERE key = ? AND key IS NOT NULL ORDER BY no DESC", key);

/** Those that someone is waiting for come first. */
export const queuedChecks = (reader: Reader): CheckRow[] =>
  reader.all(
    `SELECT * FROM checks INDEXED BY checks_unfinished WHERE state != 'ended' AND state = 'queued'
     ORDER BY purpose = 'marks', purpose = 'staging', purpose = 'revision', no`,
  );

/** The ids of the attempts that are marking lines. */
export const runningMarks = (reader: Reader): string[] =>
  reader
    .all<{ attempt: string }>(
      "SELECT attempt FROM checks INDEXED BY checks_unfinished WHERE state != 'ended' AND state = 'running' AND purpose = 'marks'",
    )
    .map(({ attempt }) => attempt);

export const unfinishedChecks = (reader: Reader, task: Pick<TaskRow, "no">): CheckRow[] =>
  reader.all("SELECT * FROM checks WHERE state != 'ended' AND task = ?", task.no);

export function markRunning(tx: Tx, { no }: CheckRow, attempt: string): void {
  tx.run(
    "UPDATE checks SET state = 'running', attempt = ?, tries = tries + 1, result = NULL WHERE no = ?",
    attempt,
    no,
  );
}

export function updateCheck(
  tx: Tx,
  no: number,
  update: Partial<Pick<CheckRow, "state" | "purpose" | "result" | "problem" | "ended_at">>,
): CheckRow {
  const row = { ...checkByNo(tx, no), ...update };
  tx.run(
    "UPDATE checks SET state = $state, purpose = $purpose, result = $result, problem = $problem, ended_at = $ended_at WHERE no = $no",
    row,
  );
  return row;
}

/** Forgets some of the checks that ended before a time, and gives their number. A revision keeps its own result. */
export const pruneChecks = (tx: Tx, before: number): number =>
  tx.run("DELETE FROM checks WHERE no IN (SELECT no FROM checks WHERE ended_at < ? LIMIT 2000)", before).changes;
