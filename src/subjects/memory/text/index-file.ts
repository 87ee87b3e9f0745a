import { Database } from "bun:sqlite";
import { mkdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { type Reader, Statements } from "../../../ground/ledger/sql.ts";
import { contentOf, type RecordRow, readChanges } from "../rows.ts";
import { mentionsTime, periodsOf } from "./dates.ts";
import { termsOf } from "./terms.ts";

/** An index of another format is built again. */
const FORMAT = 2;
/** A term that more records have says next to nothing, so only the newest are read. */
export const MOST_POSTINGS = 50_000;

/**
 * A record's tags are its scope and the words of its label. They are counted in a plain table too, with `EVERY_RECORD`,
 * since a look-up in FTS5 seeks in each of its segments, even for a token that no record has.
 */
const SCHEMA = `
  CREATE VIRTUAL TABLE IF NOT EXISTS entries USING fts5 (
    words, others, tags, asks UNINDEXED, timed UNINDEXED, tokenize = ascii, detail = none, columnsize = 0);
  CREATE TABLE IF NOT EXISTS tags (token TEXT PRIMARY KEY, records INTEGER NOT NULL) WITHOUT ROWID;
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

/** No scope has an empty name. */
const EVERY_RECORD = tokenOf("scope", "");

export const tokens = (kind: Parameters<typeof tokenOf>[0], terms: Iterable<string>): string[] =>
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

interface Part {
  /** How many records it holds. */
  size: number;
  /** Finds, in rising order, its places that have any of these tokens. */
  postings(anyOf: string[]): number[];
}

export function removeIndexFile(file: string): void {
  for (const suffix of ["-wal", ""]) rmSync(file + suffix, { force: true });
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
      // One process has the file at a time, so no statement need pay for a lock.
      this.database.run("PRAGMA locking_mode = EXCLUSIVE");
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

  /** How many records have each of these tags, summed. */
  count(tags: string[]): number {
    const query = "SELECT total(records) AS records FROM json_each(?) CROSS JOIN tags ON token = value";
    return this.sql.get<{ records: number }>(query, JSON.stringify(tags))?.records ?? 0;
  }

  /** The part of the index in these scopes. Undefined means every scope. */
  within(scopes: string[] | undefined): Part {
    const all = this.count([EVERY_RECORD]);
    const chosen = tokens("scope", scopes ?? []);
    const size = scopes ? this.count(chosen) : all;
    const filter = size === all ? "" : ` AND (${chosen.join(" OR ")})`;
    const postings = (anyOf: string[]): number[] => {
      if (anyOf.length === 0) return [];
      const row = this.sql.get<{ places: string }>(
        `SELECT json_group_array(rowid) AS places
         FROM (SELECT rowid FROM entries WHERE entries MATCH ? ORDER BY rowid DESC LIMIT ${MOST_POSTINGS})`,
        `(${anyOf.join(" OR ")})${filter}`,
      );
      return JSON.parse(row?.places ?? "[]").reverse();
    };
    return { size, postings };
  }

  /** It reads the table in which FTS5 keeps the columns, which costs half as much as asking FTS5 for them. */
  entries(places: number[]): Entry[] {
    return this.sql.all(
      `SELECT value AS place, c0 AS words, c3 AS asks, c4 AS timed,
         (SELECT c3 FROM entries_content WHERE id = value - 1) AS followsQuestion
       FROM json_each(?) CROSS JOIN entries_content ON entries_content.id = value`,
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
      ...tokens("period", periodsOf(record.at)),
    ];
    const label = new Set(termsOf(LABEL.exec(text)?.[1] ?? "").words);
    const tags = [tokenOf("scope", record.scope), ...tokens("label", label)];
    this.sql.run(
      "INSERT INTO entries (rowid, words, others, tags, asks, timed) VALUES (?, ?, ?, ?, ?, ?)",
      record.place,
      tokens("word", words).join(" "),
      others.join(" "),
      tags.join(" "),
      /\?[^.!?]{0,10}$/.test(text),
      mentionsTime(text),
    );
    this.tally(tags, 1);
  }

  private remove(place: number): void {
    const entry = this.sql.get<{ tags: string }>("SELECT tags FROM entries WHERE rowid = ?", place);
    if (!entry) return;
    this.sql.run("DELETE FROM entries WHERE rowid = ?", place);
    this.tally(entry.tags.split(" "), -1);
  }

  private tally(tags: string[], change: 1 | -1): void {
    for (const token of [EVERY_RECORD, ...tags]) {
      this.sql.run("INSERT INTO tags VALUES (?1, ?2) ON CONFLICT DO UPDATE SET records = records + ?2", token, change);
      if (change < 0) this.sql.run("DELETE FROM tags WHERE token = ? AND records = 0", token);
    }
  }
}
