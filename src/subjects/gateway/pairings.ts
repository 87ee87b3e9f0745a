import { pairingCode } from "../../ground/host/tokens.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Hello } from "../../ground/protocol/methods/nodes.ts";
import type { Gateway } from "./gateway.ts";
import { tokenByHash } from "./tokens.ts";

const LIFE_MS = 10 * 60_000;
/** A stranger must not be able to fill the log. */
const ANNOUNCE_EVERY_MS = 2000;
/** Half of the connections that may have yet to sign in. */
const MOST_WAITING = 16;
const MOST_FROM_AN_ADDRESS = 8;

export interface Pairing {
  code: string;
  hash: string;
  hello: Hello;
  address: string;
  /** Ends the wait, with a refusal or without one. */
  answer(refusal?: ColibriError): void;
}

/** Machines that ask to become nodes. Nothing that they say is stored, and a request ends with its connection. */
export class Pairings {
  readonly waiting = new Map<string, Pairing>();
  private isAnnouncing = false;
  private announcedAt = -Infinity;
  private readonly gateway: Gateway;

  constructor(gateway: Gateway) {
    this.gateway = gateway;
  }

  /** Resolves once the operator has approved the token with this hash. */
  async request({ hash, hello }: Pick<Pairing, "hash" | "hello">, address: string, gone: AbortSignal): Promise<void> {
    const { clock, ledger } = this.gateway.ground;
    // The reply to an earlier request may have been lost.
    if (tokenByHash(ledger, hash)) return;
    const code = pairingCode(hash, this.gateway.listening?.fingerprint);
    const neighbours = [...this.waiting.values()].filter((other) => other.address === address);
    if (this.waiting.has(code) || this.waiting.size >= MOST_WAITING || neighbours.length >= MOST_FROM_AN_ADDRESS) {
      throw new ColibriError("UNAVAILABLE", "Too many nodes are waiting to be paired.");
    }
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const answer: Pairing["answer"] = (refusal) => (refusal ? reject(refusal) : resolve());
    this.waiting.set(code, { code, hash, hello, address, answer });
    this.announce();
    const expire = (): void => answer(new ColibriError("TIMEOUT", "No one approved the pairing in ten minutes."));
    const cancel = clock.after(LIFE_MS, expire);
    gone.addEventListener("abort", expire);
    await promise.finally(() => {
      cancel();
      this.waiting.delete(code);
      this.announce();
    });
  }

  private announce(): void {
    if (this.isAnnouncing) return;
    const { clock, ledger } = this.gateway.ground;
    this.isAnnouncing = true;
    clock.after(this.announcedAt + ANNOUNCE_EVERY_MS - clock.awake(), () => {
      this.isAnnouncing = false;
      this.announcedAt = clock.awake();
      ledger.writeLater("record who waits to pair", (tx) => tx.emit("node.pending", { waiting: this.waiting.size }));
    });
  }
}
