import { randomId } from "../../ground/host/ids.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import type { Identity } from "../../ground/protocol/caller.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Token } from "../../ground/protocol/methods/gateway.ts";
import type { Scope } from "../../ground/protocol/scopes.ts";

/** How long the row of an expired token is kept, to tell its holder from someone who guesses. */
const REMEMBERED_MS = 7 * 86_400_000;

export interface TokenRow {
  id: string;
  hash: string;
  kind: "operator" | "browser" | "node" | "attempt";
  name: string;
  scopes: string;
  parent: string | null;
  created_at: number;
  expires_at: number | null;
  revoked_at: number | null;
}

interface TokenDraft extends Pick<TokenRow, "hash" | "kind" | "name"> {
  scopes: Scope[];
  parent?: string;
  expiresAt?: number;
}

/** A token never outlasts its `parent`, the one that made it. */
export function addToken(tx: Tx, { hash, kind, name, scopes, parent, expiresAt = Infinity }: TokenDraft): TokenRow {
  const maker = tokenById(tx, parent);
  if (maker && !isInForce(maker, tx.now)) {
    throw new ColibriError("UNAUTHENTICATED", "The token that this one would come from has ended.");
  }
  const end = Math.min(expiresAt, maker?.expires_at ?? Infinity);
  tx.run("DELETE FROM tokens WHERE expires_at < ?", tx.now - REMEMBERED_MS);
  return tx.get(
    `INSERT INTO tokens (id, hash, kind, name, scopes, parent, created_at, expires_at)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING *`,
    ...[randomId(10), hash, kind, name, JSON.stringify([...new Set(scopes)]), parent ?? null, tx.now],
    end === Infinity ? null : Math.round(end),
  ) as TokenRow;
}

export function tokenByHash(reader: Reader, hash: string): TokenRow | undefined {
  return reader.get("SELECT * FROM tokens WHERE hash = ?", hash);
}

export function tokenById(reader: Reader, id: string | undefined): TokenRow | undefined {
  return reader.get("SELECT * FROM tokens WHERE id = ?", id ?? "");
}

export const isInForce = (token: TokenRow, now: number): boolean =>
  token.revoked_at === null && (token.expires_at ?? Infinity) > now;

/** The tokens of people, as opposed to those of nodes and attempts. */
export function listTokens(reader: Reader, now: number): TokenRow[] {
  return reader
    .all<TokenRow>("SELECT * FROM tokens WHERE kind IN ('operator', 'browser') ORDER BY created_at")
    .filter((token) => isInForce(token, now));
}

export function tokenView({ id, name, scopes, created_at, expires_at }: TokenRow): Token {
  return { id, name, scopes: JSON.parse(scopes), createdAt: created_at, expiresAt: expires_at ?? undefined };
}

/** The stored record is the only source of what a connection may do. */
export function identityOf({ id, kind, name, scopes }: TokenRow): Identity {
  return {
    name: `${kind}:${name}`,
    scopes: new Set(JSON.parse(scopes)),
    attempt: kind === "attempt" ? name : undefined,
    token: id,
  };
}
