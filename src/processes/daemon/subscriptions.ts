import { readEvents, type StoredEvent } from "../../ground/ledger/chain.ts";
import type { Ledger } from "../../ground/ledger/ledger.ts";
import type { Caller } from "../../ground/protocol/caller.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { ParsedParams, Result } from "../../ground/protocol/methods.ts";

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
  const send = (events: StoredEvent[]): void => {
    for (const event of events) {
      if (!names || names.includes(event.name)) caller.push(encode(event));
      sent = event.seq;
    }
  };
  const catchUp = async (): Promise<void> => {
    await new Promise(setImmediate);
    while (!caller.signal.aborted && sent < ledger.head.seq) {
      send(readEvents(ledger, sent));
      await caller.drained();
      await new Promise(setImmediate);
    }
    if (!caller.signal.aborted) caller.signal.addEventListener("abort", ledger.follow(send));
  };
  void catchUp();
  return { seq: after };
}
