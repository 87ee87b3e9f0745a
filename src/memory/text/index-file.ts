import { Database } from "bun:sqlite";
import { mkdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { type Reader, Statements } from "../../ledger/sql.ts";
import { contentOf, type RecordRow, readChanges } from "../rows.ts";
import { mentionsTime, periodsOf } from "./dates.ts";
import { termsOf } from "./terms.ts";

/** An index of another format is built again. */
const FORMAT = 1;
/** A term that more records have says next to nothing, so only the newest are read. */
export const MOST_POSTINGS = 50_000;

const SCHEMA = `
  CREATE VIRTUAL TABLE IF NOT EXISTS entries USING fts5 (
    words, others, scope, asks UNINDEXED, timed UNINDEXED, tokenize = ascii, detail = none, columnsize = 0);
  CREATE TABLE IF NOT EXISTS scopes (scope TEXT PRIMARY KEY, records INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS progress (one INTEGER PRIMARY KEY, seq INTEGER NOT NULL, id TEXT NOT NULL, format INTEGER);
  INSERT INTO entries (entries, rank) VALUES ('secure-delete', 1);`;

/** The speaker or topic that a record opens with, as in `parser: handle tabs`. */
const LABEL = /^\s*([^\s:]{1,40}(?: [^\s:]{1,40}){0,2}): /;

export const TOKEN_LENGTH = 10;

/**
 * The index holds hashes in place of words. No query text can then be FTS5 syntax, and no part of a forgotten word
 * can stay behind as the key of a page.
 */
export function tokenOf(kind: "word" | "label" | "period" | "scope", term: string): string {
  return Bun.hash.xxHash3(`${kind} ${term}`).toString(32).padStart(TOKEN_LENGTH, "0").slice(-TOKEN_LENGTH);
}

const tokens = (kind: Parameters<typeof tokenOf>[0], terms: Iterable<string>): string[] =>
  Array.from(terms, (term) => tokenOf(kind, term));

export interface Entry {
  place: number;
  /** The tokens of its words, in order, with a space between them. */
  words: string;
  /** It ends in a question. */
  asks: number;
  followsQuestion: number | null;
  /** It says when something happened. */
  timed: number;
}

export function removeIndexFile(file: string): void {
  for (const suffix of ["-wal", "-shm", ""]) rmSync(file + suffix, { force: true });
}

/** The FTS5 index of the records that stand, keyed by place. It is a file of its own, which may be deleted. */
export class IndexFile {
  /** The last change taken in. */
  position = 0;
  readonly database: Database;
  private readonly sql: Statements;
  private readonly ledger: Reader;

  /** Throws if the file is damaged, or was not built from this ledger, as after a restore. */
  constructor(file: string, ledger: Reader) {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    this.ledger = ledger;
    this.database = new Database(file, { strict: true });
    this.sql = new Statements(this.database);
    try {
      this.database.run("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON");
      this.database.run(SCHEMA);
      const last = this.sql.get<{ seq: number; id: string; format: number }>("SELECT * FROM progress");
      if (!last) return;
      const known = ledger.get("SELECT 1 FROM memory_changes WHERE seq = ? AND id = ?", last.seq, last.id);
      if (!known || last.format !== FORMAT) throw new Error("It belongs to another ledger or version.");
      this.position = last.seq;
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** Takes in the changes up to this one, which must be committed. It stops early once it has read `mostChars`. */
  advance(upTo: number, mostChars = Infinity): void {
    let left = mostChars;
    const changes = readChanges(this.ledger, this.position, upTo).filter(({ record }) => {
      const fits = left > 0;
      left -= record?.json.length ?? 0;
      return fits;
    });
    const last = changes.at(-1);
    if (!last) return;
    this.database.transaction(() => {
      for (const { place, record } of changes) record ? this.add(record) : this.remove(place);
      this.sql.run("REPLACE INTO progress VALUES (1, ?, ?, ?)", last.seq, last.id, FORMAT);
    })();
    this.position = last.seq;
  }

  /** How many records these scopes hold. Undefined means every scope. */
  size(scopes: string[] | undefined): number {
    const chosen = scopes ? JSON.stringify(tokens("scope", scopes)) : null;
    const query = "SELECT total(records) AS records FROM scopes";
    const row = chosen
      ? this.sql.get<{ records: number }>(`${query} WHERE scope IN (SELECT value FROM json_each(?))`, chosen)
      : this.sql.get<{ records: number }>(query);
    return row?.records ?? 0;
  }

  /** Gives a function that finds, in rising order, the places in these scopes that have any of some tokens. */
  postingsIn(scopes: string[] | undefined): (anyOf: string[]) => number[] {
    const everywhere = !scopes || this.size(scopes) === this.size(undefined);
    const within = everywhere ? "" : ` AND (${tokens("scope", scopes).join(" OR ")})`;
    return (anyOf) => {
      const row = this.sql.get<{ places: string }>(
        `SELECT json_group_array(rowid) AS places
         FROM (SELECT rowid FROM entries WHERE entries MATCH ? ORDER BY rowid DESC LIMIT ${MOST_POSTINGS})`,
        `(${anyOf.join(" OR ")})${within}`,
      );
      return JSON.parse(row?.places ?? "[]").reverse();
    };
  }

  entries(places: number[]): Entry[] {
    return this.sql.all(
      `SELECT value AS place, words, asks, timed, (SELECT asks FROM entries WHERE rowid = value - 1) AS followsQuestion
       FROM json_each(?) CROSS JOIN entries ON entries.rowid = value`,
      JSON.stringify(places),
    );
  }

  close(): void {
    this.sql.finalize();
    this.database.close();
  }

  private add(record: RecordRow): void {
    const { text, facts = [] } = contentOf(record);
    const { words, wholes, minor } = termsOf(text);
    const stated = termsOf(facts.flatMap(Object.values).join(" "));
    const others = [
      ...tokens("word", new Set([...wholes, ...minor, ...stated.words, ...stated.wholes])),
      ...tokens("label", termsOf(LABEL.exec(text)?.[1] ?? "").words),
      ...tokens("period", periodsOf(record.at)),
    ];
    const scope = tokenOf("scope", record.scope);
    this.sql.run(
      "INSERT INTO entries (rowid, words, others, scope, asks, timed) VALUES (?, ?, ?, ?, ?, ?)",
      record.place,
      tokens("word", words).join(" "),
      others.join(" "),
      scope,
      /\?[^.!?]{0,10}$/.test(text),
      mentionsTime(text),
    );
    this.sql.run("INSERT INTO scopes VALUES (?, 1) ON CONFLICT DO UPDATE SET records = records + 1", scope);
  }

  private remove(place: number): void {
    this.sql.run(
      "UPDATE scopes SET records = records - 1 WHERE scope = (SELECT scope FROM entries WHERE rowid = ?)",
      place,
    );
    this.sql.run("DELETE FROM entries WHERE rowid = ?", place);
  }
}
