import { hashOf, newSecret } from "../../ground/host/tokens.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Ground } from "../../ground/ledger/subject.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Scope } from "../../ground/protocol/scopes.ts";
import { addToken, isInForce, type TokenRow, tokenByHash, tokenById, tokenView } from "./tokens.ts";

const CODE_LIFE_MS = 2 * 60_000;
const BROWSER_LIFE_MS = 12 * 3_600_000;
/** A stranger must not be able to fill the log. */
const MOST_LOGGED = 10;
const LOG_WINDOW_MS = 60_000;

interface Code {
  scopes: Scope[];
  parent?: string;
  expiresAt: number;
}

/** Decides who gets in, and puts out those whose token has ended. */
export class Access {
  private readonly codes = new Map<string, Code>();
  /** By token, how to close each of its connections. */
  private readonly holders = new Map<string, Set<() => void>>();
  private logged = { since: -Infinity, count: 0 };
  private readonly ground: Ground;

  constructor(ground: Ground) {
    this.ground = ground;
  }

  /** Gives the record of a token that is in force. */
  check(secret: string, address: string): TokenRow {
    const token = tokenByHash(this.ground.ledger, hashOf(secret));
    if (!token) throw this.wrong(address, "The gateway does not know this token.");
    if (isInForce(token, this.ground.clock.now())) return token;
    throw new ColibriError("UNAUTHENTICATED", `This token ${token.revoked_at ? "was revoked" : "has expired"}.`);
  }

  makeCode(scopes: Scope[], parent?: string): { code: string; expiresAt: number } {
    const now = this.ground.clock.now();
    for (const [hash, { expiresAt }] of this.codes) if (expiresAt <= now) this.codes.delete(hash);
    const made = { code: newSecret(), expiresAt: now + CODE_LIFE_MS };
    this.codes.set(hashOf(made.code), { scopes, parent, expiresAt: made.expiresAt });
    return made;
  }

  /** Spends a code, and gives the secret of a new token. */
  exchange(code: string, address: string): Promise<string> {
    const found = this.codes.get(hashOf(code));
    this.codes.delete(hashOf(code));
    if (!found || found.expiresAt <= this.ground.clock.now()) {
      throw this.wrong(address, "This code has been used or has expired. Get another with: colibri web");
    }
    return this.ground.ledger.write((tx) => {
      const secret = newSecret();
      const expiresAt = tx.now + BROWSER_LIFE_MS;
      const token = addToken(tx, { ...found, hash: hashOf(secret), kind: "browser", name: "web", expiresAt });
      tx.emit("token.created", { token: tokenView(token), by: tokenById(tx, found.parent)?.name ?? "operator" });
      return secret;
    });
  }

  /** Calls `close` when the token expires or is revoked, until the returned function is called. */
  hold({ id, expires_at }: TokenRow, close: () => void): () => void {
    const { clock } = this.ground;
    const holders = this.holders.get(id) ?? new Set();
    this.holders.set(id, holders.add(close));
    const cancel = expires_at === null ? undefined : clock.after(expires_at - clock.now(), close);
    return () => {
      cancel?.();
      holders.delete(close);
      if (holders.size === 0) this.holders.delete(id);
    };
  }

  /** Revokes a token, and all that came from it, however indirectly. */
  revoke(tx: Tx, id: string): void {
    const revoked = tx.all<TokenRow>(
      `WITH RECURSIVE family (id) AS (SELECT ?2 UNION SELECT tokens.id FROM tokens JOIN family ON parent = family.id)
       UPDATE tokens SET revoked_at = ?1 WHERE id IN family RETURNING id`,
      tx.now,
      id,
    );
    // Whoever revokes their own token still gets the reply.
    for (const token of revoked) tx.afterCommit(() => setImmediate(() => this.disconnect(token.id)));
  }

  disconnect(tokenId: string): void {
    for (const close of this.holders.get(tokenId) ?? []) close();
  }

  /** It locks no one out: 256 random bits cannot be guessed, and behind a proxy or a tunnel all clients have one address. */
  private wrong(address: string, message: string): ColibriError {
    const { clock, log } = this.ground;
    if (clock.awake() - this.logged.since >= LOG_WINDOW_MS) this.logged = { since: clock.awake(), count: 0 };
    if (this.logged.count++ < MOST_LOGGED) log.info("The gateway refused a wrong credential", { address });
    return new ColibriError("UNAUTHENTICATED", message);
  }
}
