import { ColibriError } from "../../ground/protocol/errors.ts";
import { HERDR_PREFIX } from "../../ground/protocol/herdr.ts";
import type { Pane, Session } from "../../ground/protocol/pane.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import { requireAsSeen } from "../tasks/as-seen.ts";
import { isOwnCheck } from "../tasks/attempt-row.ts";
import type { Reacting } from "../tasks/lifecycle.ts";
import { findTask, promptOf, workOf } from "../tasks/row.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { announcePane, foldEvent, followTask, openPane } from "./folding.ts";
import { Herdr } from "./herdr/herdr.ts";
import { herdrPaths } from "./herdr/location.ts";
import { closedPanes, openPanes, type PaneRow, paneOfTask, paneView, unhandledPanes } from "./lifecycle.ts";
import { parkIfLooping } from "./loops.ts";
import { watchForStalls } from "./stalls.ts";

const CLOSED_SHOWN = 20;
/** Older ones come into view as these are dealt with. */
const FAILURES_SHOWN = 200;

const byUrgency = (a: Pane, b: Pane): number =>
  Number(b.needsAttention) - Number(a.needsAttention) || Number(b.live) - Number(a.live) || b.startedAt - a.startedAt;

export function paneSubject(tasks: Tasks): Reacting<"launching" | "reported" | "changed"> {
  const { ledger } = tasks;
  const stalls = watchForStalls(tasks);
  const herdr = new Herdr(tasks);

  const snapshot = (): Pane[] =>
    [
      ...openPanes(ledger),
      ...unhandledPanes(ledger, FAILURES_SHOWN),
      ...closedPanes(ledger, CLOSED_SHOWN).filter(({ unhandled }) => !unhandled),
    ]
      .map((pane) => paneView(ledger, pane))
      .concat(herdr.guests.panes)
      .sort(byUrgency);

  const findPane = (id: string): PaneRow => {
    if (id.startsWith(HERDR_PREFIX)) {
      throw new ColibriError("NOT_FOUND", `An agent in herdr has no task. For its screen: colibri pane read ${id}`);
    }
    const task = findTask(ledger, id);
    const pane = paneOfTask(ledger, task.no);
    if (!pane) throw new ColibriError("NOT_FOUND", `No agent has worked on task ${task.id}; it is ${task.status}.`);
    return pane;
  };

  const summarise = (id: string): Session => {
    const pane = findPane(id);
    return {
      pane: paneView(ledger, pane),
      prompt: promptOf(ledger, pane),
      tools: JSON.parse(pane.tools),
      filesChanged: workOf(pane).changes?.paths ?? [],
      lastMessage: pane.last_message ?? undefined,
    };
  };

  return {
    launching(tx, task, spec) {
      if (!spec.check) openPane(tx, task, spec);
      spec.hidden.push(...herdrPaths(tasks.config.current.herdr.socket));
    },
    reported(tx, attempt, event) {
      if (attempt.role === "check" && !isOwnCheck(attempt)) return;
      foldEvent(tx, attempt, event);
      parkIfLooping(tasks, tx, attempt, event);
      stalls.reported(tx, attempt, event);
    },
    changed(tx, task, previous) {
      followTask(tx, task, previous);
      stalls.changed(tx, task, previous);
    },
    start() {
      stalls.start();
      herdr.configure();
      tasks.config.onChange(() => herdr.configure());
    },
    stop() {
      stalls.stop();
      herdr.stop();
    },
    handlers: {
      snapshot: { read: () => ({ panes: snapshot(), seq: ledger.head.seq, herdr: herdr.standing }) },
      "session.get": { read: ({ id }) => ({ session: summarise(id) }) },
      "pane.read": { read: async ({ id, lines }) => ({ text: await herdr.read(id, lines) }) },
      "pane.send": {
        async prepare({ id, ...input }, caller) {
          await herdr.send(id, input);
          return (tx) => {
            tx.emit("pane.sent", { id, by: caller.name });
            return {};
          };
        },
      },
      "pane.open": {
        async act({ id }) {
          const pane = findPane(id);
          if (isFinished(pane.status)) {
            throw new ColibriError(
              "CONFLICT",
              `Task ${pane.id} is ${pane.status}. To read it: colibri logs ${pane.id}`,
            );
          }
          return { paneId: await herdr.open(paneView(ledger, pane)) };
        },
      },
      "pane.dismiss": {
        write(tx, { id, ...seen }) {
          const task = findTask(tx, id);
          requireAsSeen(tasks, task, seen);
          if (task.status !== "failed") {
            throw new ColibriError(
              "CONFLICT",
              `Task ${task.id} is ${task.status}, and only a failure can be dismissed.`,
            );
          }
          tx.run("UPDATE panes SET dismissed = 1, unhandled = 0 WHERE task = ?", task.no);
          announcePane(tx, task.no);
          return {};
        },
      },
    },
  };
}
