import { Database } from "bun:sqlite";
import { setImmediate } from "node:timers/promises";
import { type Reader, Statements } from "../../ground/ledger/sql.ts";
import { lastChange } from "./rows.ts";
import { IndexFile } from "./text/index-file.ts";

const INDEX_BATCH = 500;

/** The slow work on projections, in a process of its own that only reads the ledger. */
export async function work(job: string, ledgerFile: string, indexFile = ""): Promise<void> {
  const database = new Database(ledgerFile, { readonly: true, strict: true });
  database.run("PRAGMA busy_timeout = 5000");
  const ledger = new Statements(database);
  if (job === "graph") await (await import("./graph/store.ts")).serveQueries(ledger);
  else await buildIndex(ledger, indexFile);
}

async function buildIndex(ledger: Reader, file: string): Promise<void> {
  void Bun.stdin.text().then(() => process.exit(1));
  const index = new IndexFile(file, ledger);
  while (index.position < lastChange(ledger)) {
    index.advance(Math.min(lastChange(ledger), index.position + INDEX_BATCH));
    await setImmediate();
  }
  index.database.run("INSERT INTO entries (entries) VALUES ('optimize')");
  index.close();
}
