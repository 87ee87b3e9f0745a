import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { Reader } from "../../../ground/ledger/sql.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { Landing } from "../../../ground/protocol/methods/operations.ts";
import { type TaskRow, taskByNo, workOf } from "../../tasks/row.ts";

export interface LandingRow {
  no: number;
  task: number;
  repo: string;
  target: string;
  head: string;
  state: Landing["state"];
  onto: string | null;
  merged: string | null;
  check_task: number | null;
  detail: string | null;
}

export const OPEN = "state IN ('queued', 'checking')";
export const isOpen = ({ state }: Pick<Landing, "state">): boolean => state === "queued" || state === "checking";

const CHECK_KEY = "colibri:landing:";

export const checkKey = (landing: LandingRow, merged: string): string => `${CHECK_KEY}${landing.no}:${merged}`;

/** The landing that a task was made to check, if it was. */
export function landingCheckedBy(reader: Reader, { key }: Pick<TaskRow, "key">): LandingRow | undefined {
  if (!key?.startsWith(CHECK_KEY)) return undefined;
  return reader.get("SELECT * FROM landings WHERE no = ?", Number.parseInt(key.slice(CHECK_KEY.length), 10));
}

export function landingByNo(reader: Reader, no: number): LandingRow {
  const landing = reader.get<LandingRow>("SELECT * FROM landings WHERE no = ?", no);
  if (!landing) throw new ColibriError("NOT_FOUND", `There is no landing ${no}.`);
  return landing;
}

/** The last landing of a task's work as it now is. */
export function lastLanding(reader: Reader, task: TaskRow): LandingRow | undefined {
  const last = "SELECT * FROM landings WHERE task = ? AND head = ? ORDER BY no DESC LIMIT 1";
  return reader.get(last, task.no, workOf(task).head ?? "");
}

export function landingView(reader: Reader, landing: LandingRow): Landing {
  return {
    id: landing.no,
    taskId: taskByNo(reader, landing.task).id,
    repo: landing.repo,
    target: landing.target,
    state: landing.state,
    commit: landing.merged ?? undefined,
    checkTaskId: landing.check_task === null ? undefined : taskByNo(reader, landing.check_task).id,
    detail: landing.detail ?? undefined,
  };
}

function announce(tx: Tx, no: number): Landing {
  const landing = landingView(tx, landingByNo(tx, no));
  tx.emit("landing.changed", { landing });
  return landing;
}

export function insertLanding(tx: Tx, landing: Omit<LandingRow, "no" | "onto" | "merged" | "check_task">): Landing {
  const { lastInsertRowid } = tx.run(
    "INSERT INTO landings (task, repo, target, head, state, detail) VALUES ($task, $repo, $target, $head, $state, $detail)",
    landing,
  );
  return announce(tx, lastInsertRowid);
}

export function updateLanding(tx: Tx, no: number, update: Partial<LandingRow>): void {
  tx.run(
    `UPDATE landings SET state = $state, onto = $onto, merged = $merged, check_task = $check_task, detail = $detail
     WHERE no = $no`,
    { ...landingByNo(tx, no), ...update },
  );
  announce(tx, no);
}
