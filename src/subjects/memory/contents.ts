import type { Tx } from "../../ground/ledger/ledger.ts";

/*
 * When SQLite rebalances a tree it can leave old copies of rows in the unused part of a page, where `secure_delete`
 * does not look. A table that only grows at its end is never rebalanced, and an update of the same size is made in
 * place. So what is kept here exists once in the file, and `blank` overwrites that one copy.
 */

export function keep(tx: Tx, value: object): number {
  return tx.run("INSERT INTO memory_contents (json) VALUES (?)", JSON.stringify(value)).lastInsertRowid;
}

export function blank(tx: Tx, content: number): void {
  tx.run("UPDATE memory_contents SET json = printf('%*s', octet_length(json), '') WHERE no = ?", content);
}
