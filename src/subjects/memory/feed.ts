import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import type { Projection } from "./projection.ts";
import { lastChange, type RecordRow } from "./rows.ts";

/** The numbered list of records added and withdrawn, which every projection follows. */
export class Feed {
  /** The last change that is committed. */
  head: number;
  readonly projections: Projection[] = [];

  constructor(ledger: Reader) {
    this.head = lastChange(ledger);
  }

  append(tx: Tx, { id, scope, place }: Pick<RecordRow, "id" | "scope" | "place">): void {
    const added = tx.run("INSERT INTO memory_changes (id, scope, place) VALUES (?, ?, ?)", id, scope, place);
    tx.afterCommit(() => {
      this.head = added.lastInsertRowid;
      this.wake();
    });
  }

  wake(): void {
    for (const projection of this.projections) projection.wake();
  }
}
