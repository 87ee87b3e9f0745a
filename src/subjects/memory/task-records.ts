import type { Tx } from "../../ground/ledger/ledger.ts";
import { clipEnd, clipStart } from "../../ground/protocol/clip.ts";
import type { Fact } from "../../ground/protocol/methods/memory.ts";
import { plainLines } from "../../ground/protocol/plain-text.ts";
import type { Task } from "../../ground/protocol/task.ts";
import { formatStatus } from "../../ground/protocol/wording.ts";
import { isApart } from "../tasks/candidates.ts";
import { isErrand } from "../tasks/errands.ts";
import { laneOf, type TaskRow, workOf } from "../tasks/row.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { readTranscript, startOfLast } from "../tasks/transcript.ts";
import { viewOf } from "../tasks/view.ts";
import { scopesOf } from "./access.ts";
import { supersede } from "./improve.ts";
import type { Memory } from "./memory.ts";
import { store } from "./remember.ts";
import { COLIBRI, type RecordRow } from "./rows.ts";
import { withoutSecrets } from "./servers.ts";

const NAMED_PATHS = 10;
const LONGEST_PART = 400;
/** How far from the end of the transcript the agent's last message and failed checks are looked for. */
const LAST_ENTRIES = 100;

function describe(memory: Memory, tx: Tx, row: TaskRow, task: Task): { text: string; facts: Fact[] } {
  // A secret that is cut in two can no longer be recognised.
  const short = (text: string, clip = clipEnd): string =>
    clip(plainLines(withoutSecrets(memory, Bun.stripANSI(text.toWellFormed()))).trim(), LONGEST_PART);
  const events = readTranscript(tx, row.no, startOfLast(tx, row.no, LAST_ENTRIES)).entries.map(({ event }) => event);
  const said = events.flatMap((event) => (event.type === "message" && !event.reviewer ? event.text : [])).at(-1);
  const { check } = workOf(row);
  const failed = [...events.filter((event) => event.type === "checked"), check].findLast((run) => run?.exitCode);
  const complaint = failed?.output.trim() ? `: ${short(failed.output, clipStart)}` : ".";
  const paths = task.changes?.paths ?? [];
  const others = (task.changes?.files ?? 0) - NAMED_PATHS;
  const lines = [
    `"${short(task.title)}" ended as ${formatStatus(task)}.`,
    paths.length > 0 && `Changed ${paths.slice(0, NAMED_PATHS).join(", ")}${others > 0 ? ` and ${others} more` : ""}.`,
    task.status === "failed" && !check?.exitCode && task.detail && short(task.detail),
    failed && `The check \`${short(failed.command)}\` failed${check?.exitCode ? "" : " at first"}${complaint}`,
    said && `Its agent said: ${short(said)}`,
  ];
  const about = {
    title: [short(task.title)],
    status: [task.status],
    repository: [task.repo],
    agent: [laneOf(row).by === "agent" && task.agent],
    branch: [task.branch],
    changed: paths,
    failed_check: [failed && short(failed.command)],
    passed_check: [check?.exitCode === 0 && short(check.command)],
  };
  const facts = Object.entries(about).flatMap(([predicate, objects]) =>
    objects.flatMap((object) => (object && /\S/.test(object) ? { subject: `task:${task.id}`, predicate, object } : [])),
  );
  return { text: lines.filter(Boolean).join("\n"), facts };
}

/** Leaves a short record of a task that has ended, in place of the one from before a retry. */
export function recordTask(memory: Memory, tasks: Tasks, tx: Tx, row: TaskRow): void {
  const { by, repo } = laneOf(row);
  if (!memory.config.current.memory.record_tasks || row.agent === null || isErrand(row) || isApart(row)) return;
  if (by === "command" && repo === undefined) return;
  const earlier = tx.all<RecordRow>(
    "SELECT * FROM memories WHERE task = ? AND author = ? AND superseded_by IS NULL",
    row.id,
    COLIBRI,
  );
  const [scope] = scopesOf(row, row.agent);
  const origin = { scope, author: COLIBRI, task: row.id, sourceRef: `task:${row.id}`, at: tx.now };
  const { id } = store(memory, tx, { ...describe(memory, tx, row, viewOf(tasks, row)), ...origin }, true);
  for (const old of earlier) if (old.id !== id) supersede(memory, tx, old, id);
}
