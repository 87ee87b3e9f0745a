import { randomId } from "../host/ids.ts";
import type { Reader, Statements } from "./sql.ts";

export interface Head {
  seq: number;
  hash: string;
}

export interface StoredEvent {
  seq: number;
  at: number;
  name: string;
  /** JSON. Null once retention has removed it. */
  payload: string | null;
}

export const GENESIS: Head = { seq: 0, hash: "0".repeat(64) };

/** 130 bits, so that a deleted payload cannot be guessed from its digest. */
const SALT_LENGTH = 26;

const sha256 = (text: string): string => Bun.SHA256.hash(text, "hex");

export function digestOf(salt: string, payload: string): string {
  return sha256(salt + payload);
}

/** The chain covers the payload's digest and not the payload, which can therefore be deleted. */
export function linkOf(previous: Head, at: number, name: string, digest: string): Head {
  const seq = previous.seq + 1;
  return { seq, hash: sha256(`${previous.hash}\n${seq}\n${at}\n${name}\n${digest}`) };
}

export function readHead(reader: Reader): Head {
  return reader.get<Head>("SELECT seq, lower(hex(hash)) AS hash FROM events ORDER BY seq DESC LIMIT 1") ?? GENESIS;
}

export function appendEvent(sql: Statements, previous: Head, at: number, name: string, payload: string): Head {
  const salt = randomId(SALT_LENGTH);
  const digest = digestOf(salt, payload);
  const head = linkOf(previous, at, name, digest);
  sql.run(
    "INSERT INTO events (seq, at, name, digest, hash, salt, payload) VALUES (?, ?, ?, unhex(?), unhex(?), ?, ?)",
    head.seq,
    at,
    name,
    digest,
    head.hash,
    salt,
    payload,
  );
  return head;
}

export function readEvents(reader: Reader, after: number, limit: number): StoredEvent[] {
  return reader.all("SELECT seq, at, name, payload FROM events WHERE seq > ? ORDER BY seq LIMIT ?", after, limit);
}
