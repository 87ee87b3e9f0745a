import { readEvents, type StoredEvent } from "../../ground/ledger/chain.ts";
import type { Ledger } from "../../ground/ledger/ledger.ts";
import type { Caller } from "../../ground/protocol/caller.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { ParsedParams, Result } from "../../ground/protocol/methods.ts";

/** In characters of payload. */
const MOST_AT_ONCE = 512 * 1024;

const subscribed = new WeakSet<Caller>();

/** The payload is stored as JSON, so it goes out without being parsed. */
function encode({ name, seq, at, payload }: StoredEvent): string {
  return `{"type":"event","event":${JSON.stringify(name)},"seq":${seq},"at":${at},"payload":${payload}}`;
}

/** Sends a caller every event after a sequence number, once and in order: the stored ones, then each as it commits. */
export function subscribe(
  ledger: Ledger,
  { after = ledger.head.seq, events: names }: ParsedParams<"events.subscribe">,
  caller: Caller,
): Result<"events.subscribe"> {
  if (subscribed.has(caller)) throw new ColibriError("CONFLICT", "This connection is already subscribed.");
  if (after > ledger.head.seq) {
    throw new ColibriError(
      "CONFLICT",
      `The log ends at event ${ledger.head.seq}, before ${after}. Was a backup restored?`,
    );
  }
  subscribed.add(caller);
  let sent = after;
  let isBusy = false;
  /** A subscriber that falls behind is served from the ledger as it reads, so nothing piles up in memory for it. */
  const serve = async (fresh: StoredEvent[]): Promise<void> => {
    isBusy = true;
    for (let events = fresh; !caller.signal.aborted; events = readEvents(ledger, sent)) {
      let length = 0;
      for (const event of events.splice(0)) {
        if (length > MOST_AT_ONCE) break;
        sent = event.seq;
        if (names && !names.includes(event.name)) continue;
        length += event.payload?.length ?? 0;
        caller.push(encode(event));
      }
      if (length > 0) await caller.drained();
      if (sent >= ledger.head.seq) break;
      await new Promise(setImmediate);
    }
    isBusy = false;
  };
  setImmediate(() => {
    if (caller.signal.aborted) return;
    caller.signal.addEventListener(
      "abort",
      ledger.follow((events) => isBusy || void serve([...events])),
    );
    void serve([]);
  });
  return { seq: after };
}
