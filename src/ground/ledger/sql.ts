import type { Database, SQLQueryBindings, Statement } from "bun:sqlite";
import { ColibriError } from "../protocol/errors.ts";

/** A positional value, or an object of named ones (`$name` in the statement). */
export type Binding = string | number | bigint | boolean | null | Uint8Array | object;

export interface Reader {
  get<Row>(sql: string, ...bindings: Binding[]): Row | undefined;
  all<Row>(sql: string, ...bindings: Binding[]): Row[];
}

/**
 * SQLite plans a statement again each time it runs if a bound value might match a partial index or sets a limit,
 * which costs twenty times the run. A unary plus hides the value from the planner. So a statement that is to use a
 * partial index must spell that index's condition out.
 */
const withFixedPlan = (sql: string): string => sql.replace(/(?<==|LIMIT) (?=\?|\$\w)/g, " +");

/** Plain SQL over one database. Each distinct statement is prepared once, so values belong in bindings. */
export class Statements implements Reader {
  private readonly prepared = new Map<string, Statement>();
  private finalized = false;
  private readonly database: Database;

  constructor(database: Database) {
    this.database = database;
  }

  get<Row>(sql: string, ...bindings: Binding[]): Row | undefined {
    return (this.prepare(sql).get(...(bindings as SQLQueryBindings[])) as Row | null) ?? undefined;
  }

  all<Row>(sql: string, ...bindings: Binding[]): Row[] {
    return this.prepare(sql).all(...(bindings as SQLQueryBindings[])) as Row[];
  }

  run(sql: string, ...bindings: Binding[]): { changes: number; lastInsertRowid: number } {
    return this.prepare(sql).run(...(bindings as SQLQueryBindings[])) as { changes: number; lastInsertRowid: number };
  }

  finalize(): void {
    this.finalized = true;
    for (const statement of this.prepared.values()) statement.finalize();
    this.prepared.clear();
  }

  private prepare(sql: string): Statement {
    let statement = this.prepared.get(sql);
    if (!statement) {
      // A request that outlives the ledger must look like one that the stop cut off, so that it is sent again.
      if (this.finalized) throw new ColibriError("DISCONNECTED", "The daemon is stopping.");
      statement = this.database.prepare(withFixedPlan(sql));
      this.prepared.set(sql, statement);
    }
    return statement;
  }
}
