import { randomId } from "../host/ids.ts";
import type { Tx } from "../ledger/ledger.ts";
import { ColibriError } from "../protocol/errors.ts";
import type { ParsedParams, Result } from "../protocol/methods.ts";
import { move, requeue } from "./move.ts";
import { byTurn, laneHeads } from "./routing.ts";
import { findTask, laneOf, type TaskRow } from "./row.ts";
import type { Tasks } from "./tasks.ts";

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

export function claim(tasks: Tasks, tx: Tx, params: ParsedParams<"task.claim">): Result<"task.claim"> {
  const fits = (task: TaskRow): boolean =>
    laneOf(task).capabilities.every((need) => params.capabilities?.includes(need));
  const task = params.id ? boardTask(tx, params.id) : laneHeads(tx, "worker").filter(fits).sort(byTurn)[0];
  if (!task) return { task: null };
  if (task.status !== "queued") {
    const holder = task.lease ? ` by ${task.worker}` : "";
    throw new ColibriError("CONFLICT", `Task ${task.id} is ${task.status}${holder}; only a queued one can be claimed.`);
  }
  if (params.capabilities && !fits(task)) {
    throw new ColibriError("CONFLICT", `Task ${task.id} needs all of: ${laneOf(task).capabilities.join(", ")}.`);
  }
  const lease = { token: randomId(TOKEN_LENGTH), expiresAt: leaseEnd(tx, params.leaseSeconds) };
  task.worker = params.worker;
  task.lease = lease.token;
  task.attempts++;
  return { task: move(tasks, tx, task, { status: "claimed", dueAt: lease.expiresAt }), lease };
}

export function transition(tasks: Tasks, tx: Tx, params: ParsedParams<"task.transition">): Result<"task.transition"> {
  const task = boardTask(tx, params.id);
  const { status, detail, lease: token } = params;
  if (task.lease !== (token ?? null)) {
    const cause = token ? "that lease has ended" : `${task.worker} holds its lease; give the token from the claim`;
    throw new ColibriError("CONFLICT", `Task ${task.id} is ${task.status}, and ${cause}.`);
  }
  if (task.status === "waiting") throw new ColibriError("CONFLICT", `Task ${task.id} is waiting. ${task.detail}`);
  switch (status) {
    case "claimed":
    case "started": {
      if (!token) throw new ColibriError("CONFLICT", `Claim task ${task.id} first.`);
      const lease = { token, expiresAt: leaseEnd(tx, params.leaseSeconds) };
      return { task: move(tasks, tx, task, { status, detail, dueAt: lease.expiresAt }), lease };
    }
    case "failed":
      return { task: move(tasks, tx, task, { status, reason: "worker", detail: detail ?? "The worker gave up." }) };
    case "queued":
      return { task: requeue(tasks, tx, task) };
    case "done":
      return { task: move(tasks, tx, task, { status, detail }) };
  }
}
