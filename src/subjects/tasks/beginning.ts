import { randomId } from "../../ground/host/ids.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import type { AttemptSpec } from "../../ground/protocol/attempt-spec.ts";
import { move } from "./move.ts";
import type { TaskRow } from "./row.ts";
import type { Tasks } from "./tasks.ts";
import { updateWork } from "./updates.ts";

/** Keeps a runner from before a restored backup from passing for a new attempt with the same number. */
const NONCE_LENGTH = 6;

/** Records an attempt, and gives its id. Nothing is launched here. */
export function beginAttempt(tasks: Tasks, tx: Tx, task: TaskRow, spec: AttemptSpec): string {
  const agent = spec.agent.name;
  const role = spec.check ? "check" : spec.review ? "review" : spec.visit ? "visit" : "work";
  const id = `${task.id}.${spec.number}-${randomId(NONCE_LENGTH)}`;
  tx.run(
    "INSERT INTO attempts (id, task, number, role, agent, spec, place, started_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    ...[id, task.no, spec.number, role, agent, JSON.stringify(spec), spec.place?.id ?? null, tx.now],
  );
  tx.emit("attempt.started", { taskId: task.id, attempt: spec.number, agent, role });
  // A check runs beside its task, whose workspace and conversation it never touches.
  if (role === "check") return id;
  if (role === "review") {
    task.live_attempt = id;
    tx.run("UPDATE tasks SET live_attempt = ? WHERE no = ?", id, task.no);
    move(tasks, tx, task, { status: "started" });
    return id;
  }
  Object.assign(task, { agent, live_attempt: id, attempts: spec.number, conversation: spec.conversation ?? null });
  tx.run(
    "UPDATE tasks SET agent = ?, live_attempt = ?, conversation = ? WHERE no = ?",
    agent,
    id,
    task.conversation,
    task.no,
  );
  if (role === "visit") {
    move(tasks, tx, task, { status: "started", detail: "Someone has it open in a terminal." });
    return id;
  }
  // An earlier check says nothing about the work that this attempt will leave.
  updateWork(tx, task, { check: undefined, exitCode: undefined, handIn: undefined, closing: undefined });
  move(tasks, tx, task, { status: "claimed" });
  return id;
}
