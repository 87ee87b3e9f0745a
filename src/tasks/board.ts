import type { Handlers } from "../ledger/subject.ts";
import { claim, claimMany, transition } from "./leases.ts";
import { boardDraft, submit } from "./submit.ts";
import type { Tasks } from "./tasks.ts";

/** The methods of tasks that outside workers take. */
export function boardHandlers(tasks: Tasks): Handlers {
  return {
    "task.create": { write: (tx, params, caller) => submit(tasks, tx, boardDraft(params), caller), repeatable: true },
    "task.claim": { write: (tx, params) => claim(tasks, tx, params), repeatable: true },
    "task.transition": { write: (tx, params) => transition(tasks, tx, params.id, params), repeatable: true },
    "task.createMany": {
      write: (tx, params, caller) => ({
        ids: params.tasks.map((task) => submit(tasks, tx, boardDraft(task), caller).task.id),
      }),
    },
    "task.claimMany": { write: (tx, params) => claimMany(tasks, tx, params, params.count) },
    "task.transitionMany": {
      write: (tx, params) => ({ lease: params.ids.map((id) => transition(tasks, tx, id, params).lease).at(-1) }),
    },
  };
}
