import { appendEvents, type ChainLink, readHead } from "./chain.ts";
import type { Tx } from "./ledger.ts";
import { readMark, setMark } from "./marks.ts";
import type { Reader, Statements } from "./sql.ts";

/** Ledgers up to this format kept how far they were erased in a mark alone. */
const LAST_UNRECORDED_FORMAT = 10;

/** Selects, after a sequence number, the links that still have their payloads. */
export const UNERASED_LINKS = `SELECT seq AS no, at, octet_length(payloads) AS bytes,
    1 + length(names) - length(replace(names, char(10), '')) AS count
  FROM events WHERE seq > ? AND payloads IS NOT NULL ORDER BY seq`;

/** Removes the payloads of all links up to this one, and says so in the chain. */
export function erasePayloads(tx: Tx, through: number): void {
  const from = readMark(tx, "cleared") ?? 0;
  tx.run("UPDATE events SET salt = NULL, payloads = NULL WHERE seq > ? AND seq <= ?", from, through);
  setMark(tx, "cleared", through);
  tx.emit("log.erased", { through });
}

/** How far a link says that the log has been erased. */
export function erasureIn({ names, payloads }: ChainLink): number {
  const at = names.includes("log.erased") ? names.split("\n").lastIndexOf("log.erased") : -1;
  return at < 0 || payloads === null ? 0 : JSON.parse(payloads.split("\n")[at] ?? "{}").through;
}

export function unrecordedErasure(reader: Reader): number | undefined {
  const format = reader.get<{ user_version: number }>("PRAGMA user_version")?.user_version ?? 0;
  return format > 0 && format <= LAST_UNRECORDED_FORMAT ? readMark(reader, "cleared") : undefined;
}

/** For the upgrade from such a format. */
export function recordErasure(sql: Statements, through: number): void {
  const [head, at] = [readHead(sql), Date.now()];
  appendEvents(sql, head, at, [{ seq: head.seq + 1, at, name: "log.erased", payload: JSON.stringify({ through }) }]);
}
