import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Reacting } from "../tasks/lifecycle.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { resolveCheckout } from "../work/mirror/pin.ts";
import { holdOutsideHours } from "./hours.ts";
import { holdWhileShort } from "./machine.ts";
import { holdIfPaused, listPauses, pause, unpause, watchFailures } from "./pauses.ts";

/** The reasons, other than slots and budgets, for which a task that could run is kept in line. */
export function dispatchSubject(tasks: Tasks): Reacting<"holds" | "holdsCheck" | "changed"> {
  const hours = holdOutsideHours(tasks);
  const machine = holdWhileShort(tasks);
  return {
    holds: (lane) => holdIfPaused(tasks.ledger, lane) ?? hours.hold() ?? machine.hold(),
    // A task's own check ends work that has begun, and the operator is waiting for a landing's. The rest can wait.
    holdsCheck: (lane, _agent, purpose) =>
      (purpose === "staging" || purpose === "marks" ? holdIfPaused(tasks.ledger, lane) : undefined) ?? machine.hold(),
    changed: (tx, task, previous) => watchFailures(tasks, tx, task, previous),
    status: () => ({ pauses: listPauses(tasks.ledger) }),
    stop() {
      for (const { alarm } of [hours, machine]) alarm.stop();
    },
    handlers: {
      "dispatch.pause": {
        async prepare({ repo, now }) {
          const path = repo && (await resolveCheckout(tasks, repo));
          return (tx) => {
            pause(tasks, tx, path, `${path ?? "Everything"} is paused. To go on: colibri resume`, now);
            return { pauses: listPauses(tx) };
          };
        },
      },
      "dispatch.resume": {
        async prepare({ repo, shown }) {
          const path = repo && (await resolveCheckout(tasks, repo));
          return (tx) => {
            const unseen = shown && !path && listPauses(tx).find((one) => one.repo && !shown.includes(one.repo));
            if (unseen)
              throw new ColibriError(
                "CONFLICT",
                `${unseen.repo} was paused meanwhile, so nothing was resumed. ${unseen.detail}`,
              );
            if (path === undefined) tx.run("UPDATE last_resume SET at = ?", tx.now);
            unpause(tasks, tx, path);
            return { pauses: listPauses(tx) };
          };
        },
      },
    },
  };
}
