import { randomId } from "../../ground/host/ids.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { ParsedParams, Result } from "../../ground/protocol/methods.ts";
import { byTurn, firstInLane, laneHeads } from "../tasks/line.ts";
import { moveAll, requeue } from "../tasks/move.ts";
import { findTask, laneOf, type TaskRow, taskByNo } from "../tasks/row.ts";
import type { Tasks } from "../tasks/tasks.ts";

const DEFAULT_LEASE_SECONDS = 300;
const TOKEN_LENGTH = 16;

function leaseEnd(tx: Tx, seconds = DEFAULT_LEASE_SECONDS): number {
  return tx.now + Math.ceil(seconds * 1000);
}

function boardTask(tx: Tx, id: string): TaskRow {
  const task = findTask(tx, id);
  if (task.kind === "board") return task;
  throw new ColibriError("CONFLICT", `Colibri runs task ${task.id} itself. Workers take tasks made with create-task.`);
}

type Claim = ParsedParams<"task.claim">;

function fits(task: TaskRow, { capabilities }: Claim): boolean {
  return laneOf(task).capabilities.every((need) => capabilities?.includes(need));
}

function lease(tasks: Tasks, tx: Tx, taken: TaskRow[], params: Claim): Result<"task.claimMany"> {
  if (taken.length === 0) return { tasks: [] };
  const granted = { token: randomId(TOKEN_LENGTH), expiresAt: leaseEnd(tx, params.leaseSeconds) };
  for (const task of taken) {
    task.worker = params.worker;
    task.lease = granted.token;
    task.attempts++;
  }
  return { tasks: moveAll(tasks, tx, taken, { status: "claimed", dueAt: granted.expiresAt }), lease: granted };
}

export function claimMany(tasks: Tasks, tx: Tx, params: Claim, count: number): Result<"task.claimMany"> {
  const heads = laneHeads(tx, "worker").filter((head) => fits(head, params));
  const candidates = count === 1 ? heads : heads.flatMap(({ lane }) => firstInLane(tx, lane, count));
  return lease(tasks, tx, candidates.sort(byTurn).slice(0, count), params);
}

function namedTask(tx: Tx, id: string, params: Claim): TaskRow {
  const task = boardTask(tx, id);
  if (task.status !== "queued") {
    const holder = task.lease ? ` by ${task.worker}` : "";
    throw new ColibriError("CONFLICT", `Task ${task.id} is ${task.status}${holder}; only a queued one can be claimed.`);
  }
  if (params.capabilities && !fits(task, params)) {
    throw new ColibriError("CONFLICT", `Task ${task.id} needs all of: ${laneOf(task).capabilities.join(", ")}.`);
  }
  return task;
}

export function claim(tasks: Tasks, tx: Tx, params: Claim): Result<"task.claim"> {
  const claimed = params.id
    ? lease(tasks, tx, [namedTask(tx, params.id, params)], params)
    : claimMany(tasks, tx, params, 1);
  return { task: claimed.tasks[0] ?? null, lease: claimed.lease };
}

type Transition = Omit<ParsedParams<"task.transition">, "id">;

function heldTask(tx: Tx, id: string, { status, lease: token }: Transition): TaskRow {
  const task = boardTask(tx, id);
  if (task.lease !== (token ?? null)) {
    const cause = token ? "that lease has ended" : `${task.worker} holds its lease; give the token from the claim`;
    throw new ColibriError("CONFLICT", `Task ${task.id} is ${task.status}, and ${cause}.`);
  }
  if (task.status === "waiting") throw new ColibriError("CONFLICT", `Task ${task.id} is waiting. ${task.detail}`);
  if (!token && (status === "claimed" || status === "started")) {
    throw new ColibriError("CONFLICT", `Claim task ${task.id} first.`);
  }
  return task;
}

/** Every task is checked before any is moved. One that is named twice moves once. */
export function transition(tasks: Tasks, tx: Tx, ids: string[], params: Transition): Result<"task.claimMany"> {
  const { status, detail, lease: token = "" } = params;
  const named = ids.map((id) => heldTask(tx, id, params));
  const rows = named.length === 1 ? named : [...new Map(named.map((task) => [task.no, task])).values()];
  switch (status) {
    case "claimed":
    case "started": {
      const renewed = { token, expiresAt: leaseEnd(tx, params.leaseSeconds) };
      return { tasks: moveAll(tasks, tx, rows, { status, detail, dueAt: renewed.expiresAt }), lease: renewed };
    }
    case "failed":
      return { tasks: moveAll(tasks, tx, rows, { status, reason: "worker", detail: detail ?? "The worker gave up." }) };
    case "queued":
      // Reopening one can set another of them waiting, so each is read again.
      return { tasks: rows.map(({ no }) => requeue(tasks, tx, taskByNo(tx, no))) };
    case "done":
      return { tasks: moveAll(tasks, tx, rows, { status, detail }) };
  }
}
