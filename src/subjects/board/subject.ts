import type { Handlers, Subject } from "../../ground/ledger/subject.ts";
import type { Task } from "../../ground/protocol/task.ts";
import { submit } from "../tasks/submit.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { boardDraft } from "./drafts.ts";
import { claim, claimMany, transition } from "./leases.ts";

/** The methods of tasks that outside workers take. */
export function boardSubject(tasks: Tasks): Subject {
  const handlers: Handlers = {
    "task.create": { write: (tx, params) => submit(tasks, tx, boardDraft(tx, params)), repeatable: true },
    "task.claim": { write: (tx, params) => claim(tasks, tx, params), repeatable: true },
    "task.transition": {
      write(tx, params) {
        const { tasks: moved, lease } = transition(tasks, tx, [params.id], params);
        return { task: moved[0] as Task, lease };
      },
      repeatable: true,
    },
    "task.createMany": {
      write: (tx, params) => ({
        ids: params.tasks.map((task) => submit(tasks, tx, boardDraft(tx, task)).task.id),
      }),
    },
    "task.claimMany": { write: (tx, params) => claimMany(tasks, tx, params, params.count) },
    "task.transitionMany": {
      write: (tx, params) => ({ lease: transition(tasks, tx, params.ids, params).lease }),
    },
  };
  return { handlers };
}
