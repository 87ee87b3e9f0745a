import type { Handlers } from "../../ground/ledger/subject.ts";
import type { Task } from "../../ground/protocol/task.ts";
import { boardDraft, submit } from "../tasks/submit.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { claim, claimMany, transition } from "./leases.ts";

/** The methods of tasks that outside workers take. */
export function boardHandlers(tasks: Tasks): Handlers {
  return {
    "task.create": { write: (tx, params, caller) => submit(tasks, tx, boardDraft(params), caller), repeatable: true },
    "task.claim": { write: (tx, params) => claim(tasks, tx, params), repeatable: true },
    "task.transition": {
      write(tx, params) {
        const { tasks: moved, lease } = transition(tasks, tx, [params.id], params);
        return { task: moved[0] as Task, lease };
      },
      repeatable: true,
    },
    "task.createMany": {
      write: (tx, params, caller) => ({
        ids: params.tasks.map((task) => submit(tasks, tx, boardDraft(task), caller).task.id),
      }),
    },
    "task.claimMany": { write: (tx, params) => claimMany(tasks, tx, params, params.count) },
    "task.transitionMany": {
      write: (tx, params) => ({ lease: transition(tasks, tx, params.ids, params).lease }),
    },
  };
}
