import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import type { Pause } from "../../ground/protocol/methods/tasks.ts";
import type { TaskStatus } from "../../ground/protocol/task.ts";
import { liveAttempts } from "../tasks/attempt-row.ts";
import { isApart } from "../tasks/candidates.ts";
import { isErrand } from "../tasks/errands.ts";
import type { Lane } from "../tasks/row.ts";
import { laneOf, type TaskRow, taskByNo, workOf } from "../tasks/row.ts";
import type { Why } from "../tasks/states.ts";
import { stopInto } from "../tasks/steering.ts";
import type { Tasks } from "../tasks/tasks.ts";

/** The scope of a pause that covers every repository. */
const EVERYTHING = "";

export function listPauses(reader: Reader): Pause[] {
  const rows = reader.all<{ scope: string; detail: string }>(
    "SELECT scope, detail FROM dispatch_pauses ORDER BY scope",
  );
  return rows.map(({ scope, detail }) => ({ repo: scope || undefined, detail }));
}

/** Stops new attempts from starting. With `now`, running agents are put back in line too; commands run to their end. */
export function pause(tasks: Tasks, tx: Tx, repo: string | undefined, detail: string, now = false): void {
  tx.run("INSERT OR REPLACE INTO dispatch_pauses (scope, detail) VALUES (?, ?)", repo ?? EVERYTHING, detail);
  tx.emit("dispatch.paused", { repo, detail });
  for (const attempt of now ? liveAttempts(tx) : []) {
    const task = taskByNo(tx, attempt.task);
    const lane = laneOf(task);
    // One that is stopping already keeps its reason, which may be a question.
    if (
      (attempt.role === "review" || (attempt.role === "work" && lane.by === "agent")) &&
      attempt.stop === null &&
      (repo === undefined || repo === lane.repo)
    )
      stopInto(tasks, tx, task, { status: "queued" });
  }
}

/** Lifts one repository's pause, or every pause. */
export function unpause(tasks: Tasks, tx: Tx, repo: string | undefined): void {
  tx.run("DELETE FROM dispatch_pauses WHERE ?1 IS NULL OR scope = ?1", repo ?? null);
  tx.run("DELETE FROM failure_streaks WHERE ?1 IS NULL OR repo = ?1", repo ?? null);
  tx.emit("dispatch.resumed", { repo });
  tx.afterCommit(tasks.dispatchSoon);
}

/** What a failure has in common with others of the same cause, or undefined when it is the task's own. */
function signatureOf(task: TaskRow): string | undefined {
  const { check, rounds } = workOf(task);
  // A clash lies between two changes, and says nothing of the tasks that have yet to run.
  if (task.reason === "merge_conflict" || (task.reason === "verify_failed" && rounds)) return undefined;
  if (task.reason === "exit_code" || (task.reason === "verify_failed" && !check?.failsOnBase)) return undefined;
  // Times, pids and temporary names differ from run to run.
  return `${task.reason} ${check?.command ?? ""} ${task.detail?.replace(/[\w.-]*\d[\w.-]*/g, "0")}`;
}

function countFailure(tasks: Tasks, tx: Tx, task: TaskRow, repo: string): void {
  const signature = task.status === "failed" ? signatureOf(task) : undefined;
  tx.run("DELETE FROM failure_streaks WHERE repo = ? AND signature IS NOT ?", repo, signature ?? null);
  if (signature === undefined) return;
  const streak = tx.get<{ count: number }>(
    `INSERT INTO failure_streaks (repo, signature, count, last_task) VALUES (?1, ?2, 1, ?3)
     ON CONFLICT DO UPDATE SET count = count + (last_task != ?3), last_task = ?3 RETURNING count`,
    repo,
    signature,
    task.no,
  );
  if (!streak || streak.count < tasks.config.current.limits.same_failures) return;
  if (tx.get("SELECT 1 FROM dispatch_pauses WHERE scope = ?", repo)) return;
  const detail = `${streak.count} tasks in a row failed alike in ${repo} (${task.reason}). See \`colibri show ${task.id}\`, then: colibri resume`;
  pause(tasks, tx, repo, detail);
  tx.emit("alert", { topic: `repo:${repo}`, text: detail });
}

export function holdIfPaused(reader: Reader, lane: Lane): Why | undefined {
  const held = "SELECT 'paused' AS reason, detail FROM dispatch_pauses WHERE scope IN (?, ?)";
  return reader.get(held, EVERYTHING, lane.repo ?? EVERYTHING);
}

/** Pauses a repository in which task after task fails in the same way. */
export function watchFailures(tasks: Tasks, tx: Tx, task: TaskRow, previous: TaskStatus | undefined): void {
  if (previous === task.status || (task.status !== "done" && task.status !== "failed")) return;
  const { repo } = laneOf(task);
  if (repo !== undefined && !isErrand(task) && !isApart(task)) countFailure(tasks, tx, task, repo);
}
