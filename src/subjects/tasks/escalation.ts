import type { Tx } from "../../ground/ledger/ledger.ts";
import { clipEnd } from "../../ground/protocol/clip.ts";
import type { Escalation } from "../../ground/protocol/review.ts";
import type { Closing } from "../../ground/protocol/revision.ts";
import { isErrand } from "./errands.ts";
import { laneOf, type TaskRow, workOf } from "./row.ts";
import type { Tasks } from "./tasks.ts";
import { changeAgent, changeLane, setFailures, updateWork } from "./updates.ts";

const DETAIL_LENGTH = 500;

export type Shortfall = Pick<Escalation, "cause" | "detail">;

export const givingUp = ({ outcome, summary }: Closing): Shortfall | undefined =>
  outcome === "finished" ? undefined : { cause: "gave_up", detail: `${outcome.replace("_", " ")}: ${summary}` };

/**
 * Passes a task to the `escalate` of the agent that fell short, with a full allowance of tries and what is left of the
 * budget. Says whether there is one. The caller then puts the task back in line.
 */
export function escalate(tasks: Tasks, tx: Tx, task: TaskRow, { cause, detail }: Shortfall): boolean {
  const { agents } = tasks.config.current;
  const lane = laneOf(task);
  const from = task.agent;
  if (from === null || lane.by !== "agent" || task.kind !== "run" || isErrand(task)) return false;
  const { escalations = [] } = workOf(task);
  // A fallback may have stood in for the agent that was asked for, and may even be one that has had its turn.
  const to = [from, lane.agent]
    .map((name) => agents[name ?? ""]?.escalate)
    .find((name) => name !== undefined && name !== from && !escalations.some((one) => one.to === name));
  if (to === undefined) return false;

  const escalation: Escalation = { from, to, cause, detail: clipEnd(detail, DETAIL_LENGTH), at: tx.now };
  updateWork(tx, task, { escalations: [...escalations, escalation], objections: undefined });
  // The capabilities that chose the first agent must not keep out the one that the operator named to follow it.
  const capabilities = lane.capabilities.filter(
    (need) => !agents[from]?.capabilities.includes(need) || agents[to]?.capabilities.includes(need),
  );
  changeLane(tx, task, { ...lane, agent: to, capabilities });
  changeAgent(tx, task, to);
  setFailures(tx, task, 0);
  tx.emit("task.escalated", { taskId: task.id, ...escalation });
  return true;
}
