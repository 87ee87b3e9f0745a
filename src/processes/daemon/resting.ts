import { liveAttempts } from "../../subjects/tasks/attempt-row.ts";
import type { Reacting } from "../../subjects/tasks/lifecycle.ts";
import type { Tasks } from "../../subjects/tasks/tasks.ts";

const QUIET_MS = 30_000;

/** Gives back the memory that work has left behind, once no attempt can be held up by that. */
export function resting({ clock, ledger }: Tasks): Reacting<"reported"> {
  let cancel: (() => void) | undefined;
  const rest = (): void => {
    if (liveAttempts(ledger).length > 0) return;
    ledger.database.run("PRAGMA shrink_memory");
    Bun.gc(true);
  };
  return {
    reported(_tx, _attempt, { type }) {
      if (type !== "ended") return;
      cancel?.();
      cancel = clock.after(QUIET_MS, rest);
    },
    handlers: {},
    stop: () => cancel?.(),
  };
}
