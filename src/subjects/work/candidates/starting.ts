import type { Tx } from "../../../ground/ledger/ledger.ts";
import { leaveReply, pendingMessages } from "../../tasks/messages.ts";
import { descriptionOf, laneOf, requestOf, rootOf, type TaskRow, taskWithId, workOf } from "../../tasks/row.ts";
import { submit } from "../../tasks/submit.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import { updateWork } from "../../tasks/updates.ts";

/** A right fix with no test has nothing to beat a wrong one with. */
const ABOUT_TESTS = `Others are trying this task too, and one result will be kept. Each one's new tests are run on the \
others' code. So where the task changes behaviour, add tests of all that it asks for. Have them use only what the project \
already has or the task names, and expect nothing that the task leaves open.`;

/** Adds a task's candidates, once it could start itself. They all start from what it would, and stay there. */
export function startCandidates(tasks: Tasks, tx: Tx, task: TaskRow): void {
  const { candidates = [], budgetUsd: _usd, budgetTokens: _tokens, fromStaging: _staged, ...shared } = requestOf(task);
  const { root, base, includes } = workOf(task);
  const lane = laneOf(task);
  for (const agent of candidates) {
    const { id } = submit(tasks, tx, {
      kind: "run",
      title: task.title,
      description: descriptionOf(tx, task),
      priority: task.priority,
      parent: task.id,
      lane: { ...lane, agent: agent ?? lane.agent },
      request: { ...shared, base: rootOf(task), apart: "candidate" },
    }).task;
    const candidate = taskWithId(tx, id) as TaskRow;
    updateWork(tx, candidate, { root, base, includes, news: [ABOUT_TESTS] });
    for (const { text } of pendingMessages(tx, task.no)) leaveReply(tasks, tx, candidate, text);
  }
}
