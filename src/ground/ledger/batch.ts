import { SQLiteError } from "bun:sqlite";
import type { EventName, EventPayloads } from "../protocol/events.ts";
import { appendEvents, type Head, type StoredEvent } from "./chain.ts";
import type { Change, Gatherer, Tx } from "./ledger.ts";
import type { Statements } from "./sql.ts";

export function isStorageFault(error: unknown): error is SQLiteError {
  return error instanceof SQLiteError && /^SQLITE_(FULL|IOERR)/.test(error.code ?? "");
}

/** The open transaction, and what will be published if it commits. */
export class Batch implements Tx {
  readonly now: number;
  readonly events: StoredEvent[] = [];
  readonly actions: (() => void)[] = [];
  readonly get: Tx["get"];
  readonly all: Tx["all"];
  readonly run: Tx["run"];
  private readonly gathered: { gatherer: Gatherer<never>; item: unknown }[] = [];
  private readonly sql: Statements;
  private readonly previous: Head;

  constructor(sql: Statements, previous: Head, now: number) {
    this.sql = sql;
    this.previous = previous;
    this.now = now;
    this.get = sql.get.bind(sql);
    this.all = sql.all.bind(sql);
    this.run = sql.run.bind(sql);
    this.run("BEGIN IMMEDIATE");
  }

  emit<Name extends EventName>(name: Name, value: EventPayloads[Name]): void {
    const seq = this.previous.seq + this.events.length + 1;
    this.events.push({ seq, at: this.now, name, payload: JSON.stringify(value) });
  }

  gather<Item>(gatherer: Gatherer<Item>, item: Item): void {
    this.gathered.push({ gatherer, item });
  }

  afterCommit(action: () => void): void {
    this.actions.push(action);
  }

  apply<Value>(change: Change<Value>): Value {
    const before = { events: this.events.length, actions: this.actions.length, gathered: this.gathered.length };
    this.run("SAVEPOINT change");
    try {
      const value = change(this);
      this.run("RELEASE change");
      return value;
    } catch (error) {
      if (isStorageFault(error)) throw error;
      this.run("ROLLBACK TO change");
      this.run("RELEASE change");
      this.events.length = before.events;
      this.actions.length = before.actions;
      this.gathered.length = before.gathered;
      throw error;
    }
  }

  /** Gives the new head of the event log. */
  commit(): Head {
    for (const [gatherer, entries] of Map.groupBy(this.gathered, (entry) => entry.gatherer)) {
      gatherer(this, entries.map(({ item }) => item) as never[]);
    }
    const head = appendEvents(this.sql, this.previous, this.now, this.events);
    this.run("COMMIT");
    return head;
  }
}
