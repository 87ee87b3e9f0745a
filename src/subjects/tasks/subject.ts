import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Seen } from "../../ground/protocol/seen.ts";
import type { Task } from "../../ground/protocol/task.ts";
import { requireAsSeen } from "./as-seen.ts";
import { attemptById, currentLoad, slotsUsed, taskOfAuthor, taskOfCaller } from "./attempt-row.ts";
import { countTasks } from "./counts.ts";
import { depend } from "./dependencies.ts";
import { followDueTimes } from "./due.ts";
import { listKeyed } from "./keyed.ts";
import type { Reacting } from "./lifecycle.ts";
import { listTasks, searchTasks } from "./listing.ts";
import { prepareReport } from "./reports.ts";
import { findTask, type TaskRow, taskByNo } from "./row.ts";
import { ask, isWaiting } from "./steering.ts";
import { collectAll, createSubtask, subtasksOf } from "./subtasks.ts";
import type { Tasks } from "./tasks.ts";
import { viewOf } from "./view.ts";
import { readLog, waitForOrders, waitForTask } from "./watching.ts";

/** Applies a verb to the task named, if that is as the caller saw it, and replies with the task as it then stands. */
export function onTask<Params extends { id: string } & Seen>(
  tasks: Tasks,
  verb: (tx: Tx, task: TaskRow, params: Params) => void,
): { write(tx: Tx, params: Params): { task: Task } } {
  return {
    write(tx, params) {
      const task = findTask(tx, params.id);
      requireAsSeen(tasks, task, params);
      verb(tx, task, params);
      return { task: viewOf(tasks, taskByNo(tx, task.no)) };
    },
  };
}

export function taskSubject(tasks: Tasks): Reacting<"changed"> {
  const { ledger } = tasks;
  const dueTimes = followDueTimes(tasks);

  return {
    start() {
      dueTimes.start();
      ledger.writeLater("collect subtasks", (tx) => collectAll(tasks, tx));
    },
    stop: dueTimes.stop,
    changed: dueTimes.changed,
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
        sessions: slotsUsed(load),
        maxRunning: config.max_running,
        tasks: countTasks(ledger),
      };
    },
    handlers: {
      "task.list": { read: (params) => listTasks(tasks, params) },
      "task.search": { read: (params) => searchTasks(tasks, params) },
      "task.keyed": { read: (params) => listKeyed(tasks, params) },
      "task.wait": { read: (params, caller) => waitForTask(tasks, params, caller.signal) },
      "task.log": { read: (params, caller) => readLog(tasks, params, caller.signal) },
      "task.depend": onTask(tasks, (tx, task, { on }) => depend(tasks, tx, task, on)),
      "subtask.create": { write: (tx, params, caller) => ({ task: createSubtask(tasks, tx, params, caller) }) },
      "subtask.list": {
        read: (_params, caller) => ({
          tasks: subtasksOf(ledger, taskOfCaller(ledger, caller)).map((child) => viewOf(tasks, child)),
        }),
      },
      "operator.ask": {
        write(tx, { question }, caller) {
          ask(tasks, tx, taskOfAuthor(tx, caller), question);
          return {};
        },
      },
      "attempt.report": { prepare: ({ events }, caller) => prepareReport(tasks, caller.attempt, events) },
      "attempt.waits": {
        read: (_params, caller) => ({ waits: isWaiting(ledger, attemptById(ledger, caller.attempt)) }),
      },
      "attempt.orders": { read: ({ after }, caller) => waitForOrders(tasks, caller.attempt, after, caller.signal) },
    },
  };
}
