import type { Subject } from "../../ground/ledger/subject.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { resolveCheckout } from "../work/mirror/pin.ts";
import { holdOutsideHours } from "./hours.ts";
import { holdWhileShort } from "./machine.ts";
import { followPauses, listPauses, pause, unpause } from "./pauses.ts";

/** The reasons, other than slots and budgets, for which a task that could run is kept in line. */
export function holdSubject(tasks: Tasks): Subject {
  followPauses(tasks);
  const alarms = [holdOutsideHours(tasks), holdWhileShort(tasks)];
  return {
    status: () => ({ pauses: listPauses(tasks.ledger) }),
    stop() {
      for (const alarm of alarms) alarm.stop();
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
        async prepare({ repo }) {
          const path = repo && (await resolveCheckout(tasks, repo));
          return (tx) => {
            if (path === undefined) tx.run("UPDATE last_resume SET at = ?", tx.now);
            unpause(tasks, tx, path);
            return { pauses: listPauses(tx) };
          };
        },
      },
    },
  };
}
