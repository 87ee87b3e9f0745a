import type { Caller } from "../../ground/protocol/caller.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { MemoryStatus } from "../../ground/protocol/methods/memory.ts";
import type { Cost } from "../cost/cost.ts";
import type { Lifecycle, Reacting } from "../tasks/lifecycle.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { type Actor, actorOf, findRecord } from "./access.ts";
import { shareNotes } from "./chosen-notes.ts";
import { forget, scrub } from "./forget.ts";
import { improve } from "./improve.ts";
import { createMemory } from "./memory.ts";
import { recall } from "./recall.ts";
import { remember } from "./remember.ts";
import { factsOf, historyOf, recordOf } from "./rows.ts";
import { addNotes } from "./task-notes.ts";
import { recordTask } from "./task-records.ts";
import { importRecords, listRecords } from "./transfer.ts";

export function memorySubject(tasks: Tasks, cost: Cost): Reacting<"launching" | "changed"> {
  const { clock, config, ledger, log, paths } = tasks;
  const memory = createMemory({ clock, config, ledger, log, paths }, cost);
  const { feed } = memory;
  const actor = (caller: Caller): Actor => actorOf(memory, caller);
  // Pages that the ledger frees are overwritten, or they would keep what is later forgotten.
  ledger.database.run("PRAGMA secure_delete = ON");

  const launching: Lifecycle["launching"] = (tx, task, spec) => {
    try {
      addNotes(memory, tx, task, spec);
    } catch (error) {
      log.error("A task starts without notes from memory", error, { task: task.id });
    }
  };
  const changed: Lifecycle["changed"] = (tx, task, previous) => {
    const ended = task.status !== previous && (task.status === "done" || task.status === "failed");
    if (ended && task.kind !== "board") recordTask(memory, tasks, tx, task);
    if (ended) shareNotes(memory, tx, task);
  };

  const status = (): MemoryStatus => ({
    changes: feed.head,
    projections: feed.projections.flatMap((projection) => {
      const standing = projection.standing();
      return standing ? { name: projection.name, ...standing } : [];
    }),
  });

  return {
    launching,
    changed,
    status: () => ({ memory: status() }),
    start() {
      feed.wake();
      // The last daemon may have been killed in the middle of a `forget`.
      if (feed.head > 0) scrub(memory).catch((error: unknown) => log.error("Could not scrub the memory files", error));
    },
    stop: async () => void (await Promise.all(feed.projections.map((projection) => projection.stop()))),
    handlers: {
      "memory.remember": { write: (tx, params, caller) => remember(memory, tx, actor(caller), params) },
      "memory.recall": { read: (params, caller) => recall(memory, actor(caller), params) },
      "memory.improve": { prepare: (params, caller) => improve(memory, actor(caller), params) },
      "memory.forget": {
        async prepare({ id }, caller) {
          const result = await forget(memory, actor(caller), id);
          return () => result;
        },
      },
      "memory.get": {
        read({ id }, caller) {
          const row = findRecord(memory, actor(caller), id);
          const history = historyOf(ledger, row).filter(({ scope }) => scope === row.scope);
          return { record: recordOf(row), facts: factsOf(ledger, row), history: history.map(recordOf) };
        },
      },
      "memory.list": { read: (params, caller) => listRecords(memory, actor(caller), params) },
      "memory.import": { write: (tx, params, caller) => importRecords(memory, tx, actor(caller), params) },
      "memory.sparql": { read: (params) => memory.graph.query(params) },
      "memory.rebuild": {
        async act({ projection: wanted }) {
          const chosen = feed.projections.filter((one) => one.standing() && (wanted ?? one.name) === one.name);
          if (chosen.length === 0) throw new ColibriError("NOT_FOUND", `[memory.${wanted}] is not in the config.`);
          await Promise.all(chosen.map((projection) => projection.rebuild()));
          return status();
        },
      },
      "memory.settle": {
        async read() {
          await Promise.all(feed.projections.map((projection) => projection.settled()));
          return status();
        },
      },
    },
  };
}
