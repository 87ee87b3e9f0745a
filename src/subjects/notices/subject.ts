import { readEvents } from "../../ground/ledger/chain.ts";
import { readMark, setMark } from "../../ground/ledger/marks.ts";
import type { Subject } from "../../ground/ledger/subject.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Cost } from "../cost/cost.ts";
import type { Destination } from "./destinations.ts";
import { findChanges, noticeOf } from "./noticing.ts";
import { Outbox, trySending } from "./outbox.ts";

/** Events with no news cost no write, until this many would have to be read again after a crash. */
const MOST_UNMARKED = 5000;
const RETRY_MS = 5000;

/**
 * Follows the event log, and tells each destination once about each change of state. The cursor, the states and the
 * notices are stored together, so a restart neither loses nor repeats one. With no destination it does nothing.
 */
export function noticeSubject(cost: Cost, destinations: () => Destination[]): Subject {
  const { clock, config, ledger, log } = cost.tasks;
  const outbox = new Outbox(cost.tasks, destinations);
  let cursor = readMark(ledger, "noticed");
  let busy = false;
  let stopped = false;

  const catchUp = async (from: number): Promise<number> => {
    const events = readEvents(ledger, from);
    const upTo = events.at(-1)?.seq ?? from;
    const { notices, states } = findChanges(cost, events);
    if (notices.length === 0 && states.size === 0 && upTo - (readMark(ledger, "noticed") ?? 0) < MOST_UNMARKED) {
      return upTo;
    }
    await ledger.write((tx) => {
      for (const [subject, state] of states) {
        if (state === undefined) tx.run("DELETE FROM noticed WHERE subject = ?", subject);
        else tx.run("REPLACE INTO noticed (subject, state) VALUES (?, ?)", subject, state);
      }
      for (const notice of notices) outbox.add(tx, notice);
      setMark(tx, "noticed", upTo);
    });
    return upTo;
  };

  /** A first destination hears of nothing from before it. */
  const switchOver = async (start: number | undefined): Promise<void> => {
    await ledger.write((tx) => {
      tx.run("DELETE FROM noticed");
      setMark(tx, "noticed", start);
    });
    cursor = start;
  };

  const follow = async (firstSeq: number = ledger.head.seq + 1): Promise<void> => {
    if (busy || stopped) return;
    busy = true;
    try {
      const wanted = destinations().length > 0;
      if (wanted !== (cursor !== undefined)) await switchOver(wanted ? firstSeq - 1 : undefined);
      while (!stopped && cursor !== undefined && cursor < ledger.head.seq) cursor = await catchUp(cursor);
    } catch (error) {
      if (!stopped) log.error("Could not follow the event log", error);
      await new Promise<void>((resolve) => clock.after(RETRY_MS, resolve));
      setImmediate(() => void follow());
    }
    busy = false;
  };
  ledger.follow(([first]) => void follow(first?.seq));
  config.onChange(() => void follow());

  return {
    start() {
      void follow();
      outbox.send();
    },
    stop() {
      stopped = true;
      outbox.stop();
    },
    handlers: {
      "notify.test": {
        async act() {
          if (config.problem) throw new ColibriError("INVALID_CONFIG", `Not in force: ${config.problem}`);
          const notice = noticeOf({ kind: "alert", reason: "test", text: "This is a test from Colibri." }, clock.now());
          const sent = destinations().map(async (to) => ({ name: to.name, problem: await trySending(to, notice) }));
          return { destinations: await Promise.all(sent) };
        },
      },
    },
  };
}
