import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Ground } from "../../ground/ledger/subject.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Result } from "../../ground/protocol/methods.ts";
import { type Actor, findRecord } from "./access.ts";
import { blank } from "./contents.ts";
import { dropExtraction } from "./extraction.ts";
import type { Memory } from "./memory.ts";
import { historyOf } from "./rows.ts";

const RETRY_MS = 250;
const TRIES_BEFORE_WARNING = 20;

function erase(memory: Memory, tx: Tx, actor: Actor, id: string): string[] {
  const record = findRecord(memory, actor, id);
  const rows = [record, ...historyOf(tx, record)];
  const foreign = actor.task !== undefined && rows.find(({ author }) => author !== actor.author);
  if (foreign) {
    throw new ColibriError("FORBIDDEN", `That would erase record ${foreign.id}, which is by ${foreign.author}.`);
  }
  for (const row of rows) {
    dropExtraction(tx, row.no);
    blank(tx, row.content);
    tx.run("DELETE FROM memories WHERE no = ?", row.no);
    if (row.superseded_by === null) memory.feed.append(tx, row);
    tx.emit("memory.changed", { id: row.id, change: "forgotten" });
  }
  return rows.map((row) => row.id);
}

/** Empties the write-ahead log, which holds earlier states of pages. A reader, such as a backup, prevents that. */
function truncateLog({ ledger: { database } }: Ground): boolean {
  const pragma = <Row>(text: string): Row => database.query<Row, []>(`PRAGMA ${text}`).get() as Row;
  const { timeout } = pragma<{ timeout: number }>("busy_timeout");
  // Waiting here would stop the whole daemon.
  pragma("busy_timeout = 0");
  try {
    return pragma<{ busy: number }>("wal_checkpoint(TRUNCATE)").busy === 0;
  } finally {
    pragma(`busy_timeout = ${timeout}`);
  }
}

/** Clears what erased records leave in files. It gives false if that takes long, and then keeps trying. */
export async function scrub(memory: Memory): Promise<boolean> {
  await Promise.all([memory.graph.rebuild(), memory.text.scrub()]);
  return new Promise((resolve, reject) => {
    const attempt = (tries: number): void => {
      const done = truncateLog(memory);
      if (done || tries === TRIES_BEFORE_WARNING) resolve(done);
      if (!done) memory.clock.after(RETRY_MS, () => Promise.try(attempt, tries + 1).catch(reject));
    };
    attempt(0);
  });
}

/** Gives OpenViking a moment to delete its copy. */
async function remoteLags({ feed, clock, config }: Memory): Promise<boolean> {
  const remote = feed.projections.find(({ name }) => name === "openviking");
  const { promise: late, resolve } = Promise.withResolvers<void>();
  const cancel = clock.after(config.current.memory.semantic_timeout, resolve);
  await Promise.race([remote?.settled(), late]).finally(cancel);
  return !!remote?.standing()?.lag;
}

export async function forget(memory: Memory, actor: Actor, id: string): Promise<Result<"memory.forget">> {
  const forgotten = await memory.ledger.write((tx) => erase(memory, tx, actor, id));
  const warnings: string[] = [];
  if (!(await scrub(memory))) {
    warnings.push("Another program is reading the ledger. The text leaves its files as soon as that ends.");
  }
  if (await remoteLags(memory)) warnings.push("OpenViking keeps its copy until it catches up. See: colibri status");
  return { forgotten, warnings: warnings.length > 0 ? warnings : undefined };
}
