import type { Database } from "bun:sqlite";
import { digestOf, GENESIS, headAfter } from "../../../src/ground/ledger/chain.ts";
import { recordErasure } from "../../../src/ground/ledger/erasure.ts";
import { Statements } from "../../../src/ground/ledger/sql.ts";
import { dayOf } from "../../../src/subjects/cost/days.ts";
import { type Copy, DAY_MS, renaming } from "./copies.ts";

// Multiplies the rows that a real daemon wrote. Columns, keys and references are read from the schema.

/** The tables that grow for good, and those that retention trims. */
const KEPT = [
  "tasks",
  "task_descriptions",
  "dependencies",
  "attempts",
  "panes",
  "calls",
  "spend",
  "firings",
  "replies",
  "revisions",
  "includes",
  "landings",
];
const TRIMMED = ["transcript", "decisions", "approvals", "checks"];
/** Just short of the default `retention.log_age`, so that a sweep finds nothing to do. */
const LOG_AGE_MS = 29 * DAY_MS;

type Row = Record<string, string | number | Uint8Array | null>;
type Cell = (copy: Copy) => Row[string];

/** The sample's ids. That of an attempt is made of its task's, and changes with it. */
export function idsIn(database: Database): string[] {
  const all = ["tasks", "calls", "approvals"].flatMap((table) => database.query(`SELECT id FROM ${table}`).values());
  return all.flat() as string[];
}

function takeRows(database: Database, table: string): Row[] {
  const rows = database.query<Row, []>(`SELECT * FROM ${table}`).all();
  database.run(`DELETE FROM ${table}`);
  return rows;
}

function inserter(database: Database, table: string, columns: string[], onConflict = "") {
  return database.prepare(`INSERT INTO ${table} (${columns}) VALUES (${columns.map(() => "?")}) ${onConflict}`);
}

/** By column of a table, how far each copy's row numbers are from those of the one before. */
function stridesOf(database: Database, table: string): Map<string, number> {
  const numbered = database
    .query(
      `SELECT "from", "table" FROM pragma_foreign_key_list(?1)
       UNION ALL SELECT name, ?1 FROM pragma_table_info(?1) WHERE name = 'no'`,
    )
    .values(table) as [string, string][];
  const last = (of: string): number => database.query(`SELECT max(no) FROM ${of}`).values()[0][0] as number;
  return new Map(numbered.filter(([, of]) => of !== "schedules").map(([column, of]) => [column, last(of)]));
}

function cellOf(ids: string[], column: string, value: Row[string], stride = 0): Cell {
  if (column === "day") return ({ ageMs }) => dayOf(Date.now() - ageMs);
  if (column === "key" && value) return ({ index }) => `${value}/${index}`;
  if (typeof value === "string") return renaming(ids, value);
  if (typeof value !== "number") return () => value;
  return /(^|_)at$/.test(column) ? ({ ageMs }) => value - ageMs : ({ index }) => value + index * stride;
}

function copyTable(database: Database, table: string, strides: Map<string, number>, ids: string[], copies: Copy[]) {
  const rows = takeRows(database, table);
  const columns = Object.keys(rows[0]);
  const cells = rows.map((row) => columns.map((column) => cellOf(ids, column, row[column], strides.get(column))));
  // The copies of one day add up in its lines of `spend`.
  const sums = columns.filter((column) => typeof rows[0][column] === "number");
  const adding = `ON CONFLICT DO UPDATE SET ${sums.map((column) => `${column} = ${column} + excluded.${column}`)}`;
  const insert = inserter(database, table, columns, table === "spend" ? adding : "");
  for (const copy of copies) for (const row of cells) insert.run(...row.map((cell) => cell(copy)));
}

function copyRunningTotals(database: Database, copies: Copy[]): void {
  const rows = takeRows(database, "running_totals");
  const columns = Object.keys(rows[0]);
  const insert = inserter(database, "running_totals", columns);
  const whole = rows.at(-1);
  for (const { index, ageMs } of copies) {
    for (const row of rows) {
      insert.run(...columns.map((column) => row[column] + (column === "at" ? -ageMs : index * whole[column])));
    }
  }
}

/** Makes one chain of them, whose older payloads are gone as retention leaves them. */
function copyEvents(database: Database, ids: string[], copies: Copy[]): void {
  const rows = takeRows(database, "events");
  const insert = inserter(database, "events", Object.keys(rows[0]));
  const renamed = rows.map(({ payloads }) => renaming(ids, payloads));
  let head = GENESIS;
  let cleared = 0;
  for (const copy of copies) {
    const before = head.seq;
    for (const [n, row] of rows.entries()) {
      const payloads = copy.ageMs < LOG_AGE_MS ? renamed[n](copy) : null;
      const digest = payloads ? digestOf(row.salt, payloads) : row.digest.toHex();
      const link = { ...row, seq: before + row.seq, at: row.at - copy.ageMs, salt: payloads && row.salt, payloads };
      head = headAfter(head, link, digest);
      if (!payloads) cleared = head.seq;
      insert.run(
        ...Object.values({ ...link, digest: Uint8Array.fromHex(digest), hash: Uint8Array.fromHex(head.hash) }),
      );
    }
  }
  database.run("REPLACE INTO marks (name, value) VALUES ('cleared', ?), ('noticed', ?)", [cleared, head.seq]);
  if (cleared === 0) return;
  const sql = new Statements(database);
  recordErasure(sql, cleared);
  sql.finalize();
}

export function copyRows(database: Database, ids: string[], copies: Copy[]): void {
  const strides = [...KEPT, ...TRIMMED].map((table) => [table, stridesOf(database, table)] as const);
  const sampledAt = database.query("SELECT min(created_at) FROM revisions").values()[0][0] as number;
  const recent = copies.filter(({ ageMs }) => ageMs < LOG_AGE_MS);
  database.run("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000; BEGIN");
  for (const [table, stride] of strides)
    copyTable(database, table, stride, ids, KEPT.includes(table) ? copies : recent);
  // Nobody leaves a year's work undecided: all but the sample's own has landed.
  database.run("UPDATE revisions SET state = 'landed', landed_as = head WHERE state = 'open' AND created_at < ?", [
    sampledAt,
  ]);
  copyRunningTotals(database, copies);
  copyEvents(database, ids, copies);
  database.run("UPDATE task_counts SET count = count * ?", [copies.length]);
  database.run("COMMIT");
  const dangling = database.query("PRAGMA foreign_key_check").get();
  if (dangling) throw new Error(`The copied rows do not fit together: ${JSON.stringify(dangling)}`);
}
