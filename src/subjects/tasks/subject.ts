import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Subject } from "../../ground/ledger/subject.ts";
import type { Task } from "../../ground/protocol/task.ts";
import { boardHandlers } from "../board/subject.ts";
import { preparePlan } from "../intake/plans.ts";
import { sessionDraft, stopSession } from "../intake/sessions.ts";
import { diffOf } from "../work/mirror/changes.ts";
import { currentLoad, taskOfCaller, totalOf } from "./attempt-row.ts";
import { countTasks } from "./counts.ts";
import { depend, followDependencies } from "./dependencies.ts";
import { followDueTimes } from "./due.ts";
import { listKeyed } from "./keyed.ts";
import { listTasks, searchTasks } from "./listing.ts";
import { prepareReport } from "./reports.ts";
import { findTask, type TaskRow, taskByNo } from "./row.ts";
import { ask, cancel, reply, retry } from "./steering.ts";
import { intakeDraft, requireScopeFor, submit } from "./submit.ts";
import { childrenOf, collectAll, createSubtask, followSubtasks } from "./subtasks.ts";
import type { Tasks } from "./tasks.ts";
import { detailOf, viewOf } from "./view.ts";
import { readLog, waitForOrders, waitForTask } from "./watching.ts";

export function taskSubject(tasks: Tasks): Subject {
  const { ledger } = tasks;
  followDependencies(tasks);
  followSubtasks(tasks);
  const dueTimes = followDueTimes(tasks);

  /** Applies a verb to the task named, and replies with the task as it then stands. */
  const onTask = <Params extends { id: string }>(verb: (tx: Tx, task: TaskRow, params: Params) => void) => ({
    write(tx: Tx, params: Params): { task: Task } {
      const task = findTask(tx, params.id);
      verb(tx, task, params);
      return { task: viewOf(tasks, taskByNo(tx, task.no)) };
    },
  });

  return {
    start() {
      dueTimes.start();
      ledger.writeLater("collect subtasks", (tx) => collectAll(tasks, tx));
    },
    stop: dueTimes.stop,
    status() {
      const config = tasks.config.current;
      const load = currentLoad(ledger);
      return {
        agents: Object.entries(config.agents).map(([name, { harness, model, capabilities }]) => ({
          name,
          harness,
          model,
          capabilities,
          running: load.get(name) ?? 0,
        })),
        sessions: totalOf(load),
        maxRunning: config.max_running,
        tasks: countTasks(ledger),
      };
    },
    handlers: {
      ...boardHandlers(tasks),
      "task.intake": {
        async prepare(params, caller) {
          requireScopeFor(params, caller);
          const draft = await intakeDraft(tasks, params);
          return (tx) => submit(tasks, tx, draft, caller);
        },
      },
      "task.plan": { prepare: (plan, caller) => preparePlan(tasks, plan, caller) },
      "task.get": { read: ({ id }) => ({ task: detailOf(tasks, findTask(ledger, id)) }) },
      "task.list": { read: (params) => listTasks(tasks, params) },
      "task.search": { read: (params) => searchTasks(tasks, params) },
      "task.keyed": { read: (params) => listKeyed(tasks, params) },
      "task.wait": { read: (params, caller) => waitForTask(tasks, params, caller.signal) },
      "task.log": { read: (params, caller) => readLog(tasks, params, caller.signal) },
      "task.diff": { read: ({ id, ...form }) => diffOf(tasks, findTask(ledger, id), form) },
      "task.cancel": onTask((tx, task) => cancel(tasks, tx, task)),
      "task.retry": onTask((tx, task) => retry(tasks, tx, task)),
      "task.depend": onTask((tx, task, { on }) => depend(tasks, tx, task, on)),
      "task.reply": onTask((tx, task, { text }) => reply(tasks, tx, task, text)),
      "agent.spawn": {
        async prepare(params, caller) {
          requireScopeFor({ budgetUsd: params.budgetUsd }, caller);
          const draft = await sessionDraft(tasks, params);
          return (tx) => submit(tasks, tx, draft, caller);
        },
      },
      "agent.stop": onTask((tx, task, { allowedPrograms }) => stopSession(tasks, tx, task, allowedPrograms)),
      "subtask.create": { write: (tx, params, caller) => ({ task: createSubtask(tasks, tx, params, caller) }) },
      "subtask.list": {
        read: (_params, caller) => ({
          tasks: childrenOf(ledger, taskOfCaller(ledger, caller)).map((child) => viewOf(tasks, child)),
        }),
      },
      "operator.ask": {
        write(tx, { question }, caller) {
          ask(tasks, tx, taskOfCaller(tx, caller), question);
          return {};
        },
      },
      "attempt.report": { prepare: ({ events }, caller) => prepareReport(tasks, caller.attempt, events) },
      "attempt.orders": { read: ({ after }, caller) => waitForOrders(tasks, caller.attempt, after, caller.signal) },
    },
  };
}
