import type { Tx } from "./ledger.ts";
import type { Reader } from "./sql.ts";

/**
 * `noticed` and `cleared` are sequence numbers in the event log. `restored` is left by `colibri restore`. `reported` is
 * the time up to which the report was cleared, and `opened` the port of a gateway opened by hand, or 0 for the config's.
 * `extra PROVIDER MODEL` is the time until which a subscription is on paid extra usage.
 */
type Mark = "noticed" | "cleared" | "restored" | "reported" | "opened" | `extra ${string}`;

export function readMark(reader: Reader, name: Mark): number | undefined {
  return reader.get<{ value: number }>("SELECT value FROM marks WHERE name = ?", name)?.value;
}

export const marksUnder = (reader: Reader, prefix: string): number[] =>
  reader.all<{ value: number }>("SELECT value FROM marks WHERE instr(name, ?) = 1", prefix).map(({ value }) => value);

export function setMark(tx: Tx, name: Mark, value: number | undefined): void {
  if (value === undefined) tx.run("DELETE FROM marks WHERE name = ?", name);
  else tx.run("REPLACE INTO marks (name, value) VALUES (?, ?)", name, value);
}
