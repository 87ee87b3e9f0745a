import type { Tx } from "./ledger.ts";
import type { Reader } from "./sql.ts";

/** `noticed` and `cleared` are sequence numbers in the event log. `restored` is left by `colibri restore`. */
type Mark = "noticed" | "cleared" | "restored";

export function readMark(reader: Reader, name: Mark): number | undefined {
  return reader.get<{ value: number }>("SELECT value FROM marks WHERE name = ?", name)?.value;
}

export function setMark(tx: Tx, name: Mark, value: number | undefined): void {
  if (value === undefined) tx.run("DELETE FROM marks WHERE name = ?", name);
  else tx.run("REPLACE INTO marks (name, value) VALUES (?, ?)", name, value);
}
