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

/** A row of the log: events of one commit, hashed and stored together. */
export interface ChainLink {
  /** That of its last event. */
  seq: number;
  at: number;
  /** One a line, as are the payloads. */
  names: string;
  payloads: string | null;
}

export const GENESIS: Head = { seq: 0, hash: "0".repeat(64) };

/** 130 bits, so that a deleted payload cannot be guessed from its digest. Its length marks where the payloads start. */
export const SALT_LENGTH = 26;
const MOST_IN_LINK = 256;

const sha256 = (text: string): string => Bun.SHA256.hash(text, "hex");

export function digestOf(salt: string, payloads: string): string {
  return sha256(salt + payloads);
}

/** The chain covers the payloads' digest and not the payloads, which can therefore be deleted. */
export function headAfter(previous: Head, { seq, at, names }: ChainLink, digest: string): Head {
  return { seq, hash: sha256(`${previous.hash}\n${seq}\n${at}\n${names}\n${digest}`) };
}

export function readHead(reader: Reader): Head {
  return reader.get<Head>("SELECT seq, lower(hex(hash)) AS hash FROM events ORDER BY seq DESC LIMIT 1") ?? GENESIS;
}

/** Appends the events of one commit, which share their time and are numbered on from `previous`. */
export function appendEvents(sql: Statements, previous: Head, at: number, events: StoredEvent[]): Head {
  let head = previous;
  for (let start = 0; start < events.length; start += MOST_IN_LINK) {
    const some = events.slice(start, start + MOST_IN_LINK);
    const names = some.map(({ name }) => name).join("\n");
    const payloads = some.map(({ payload }) => payload).join("\n");
    const salt = randomId(SALT_LENGTH);
    const digest = digestOf(salt, payloads);
    head = headAfter(head, { seq: head.seq + some.length, at, names, payloads }, digest);
    sql.run(
      "INSERT INTO events (seq, at, names, digest, hash, salt, payloads) VALUES (?, ?, ?, unhex(?), unhex(?), ?, ?)",
      head.seq,
      at,
      names,
      digest,
      head.hash,
      salt,
      payloads,
    );
  }
  return head;
}

/** The links after a sequence number: some hundreds of events, or all that are left. */
export function readLinks<Row extends ChainLink>(reader: Reader, after: number, columns = ""): Row[] {
  return reader.all(
    `SELECT seq, at, names, payloads ${columns} FROM events
     WHERE seq > ?1 AND seq < (SELECT min(seq) FROM events WHERE seq > ?1) + ${MOST_IN_LINK} ORDER BY seq`,
    after,
  );
}

function eventsOf({ seq, at, ...link }: ChainLink): StoredEvent[] {
  const names = link.names.split("\n");
  const payloads = link.payloads?.split("\n");
  const first = seq - names.length + 1;
  return names.map((name, index) => ({ seq: first + index, at, name, payload: payloads?.[index] ?? null }));
}

/** The next page of events after a sequence number. */
export function readEvents(reader: Reader, after: number): StoredEvent[] {
  return readLinks(reader, after)
    .flatMap(eventsOf)
    .filter(({ seq }) => seq > after);
}
