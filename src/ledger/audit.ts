import type { Result } from "../protocol/methods.ts";
import { digestOf, GENESIS, type Head, linkOf, type StoredEvent } from "./chain.ts";
import type { Reader } from "./sql.ts";

const PAGE = 500;

interface ChainRow extends StoredEvent {
  digest: string;
  hash: string;
  salt: string | null;
}

const format = (head: Head): string => `${head.seq}:${head.hash}`;

function faultIn(row: ChainRow, expected: Head, earlier: string | undefined): string | undefined {
  if (row.seq !== expected.seq) return `Event ${expected.seq} is missing.`;
  if (row.hash !== expected.hash) return `Event ${row.seq} does not follow from the one before it.`;
  if (row.payload !== null && digestOf(row.salt ?? "", row.payload) !== row.digest) {
    return `The payload of event ${row.seq} was altered.`;
  }
  if (earlier?.startsWith(`${row.seq}:`) && earlier !== format(expected)) {
    return `The log was rewritten: event ${row.seq} is not the one that the given head names.`;
  }
  return undefined;
}

/**
 * Recomputes the chain from its start. Whoever can write the file can forge a whole new chain, and only a head that
 * was kept elsewhere (`earlier`) shows that, or a cut. Other work gets a turn between pages.
 */
export async function verifyChain(reader: Reader, earlier?: string): Promise<Result<"audit.verify">> {
  let head = GENESIS;
  const verdict = (problem?: string): Result<"audit.verify"> => ({
    intact: problem === undefined,
    events: head.seq,
    head: format(head),
    problem,
  });
  for (;;) {
    const rows = reader.all<ChainRow>(
      `SELECT seq, at, name, lower(hex(digest)) AS digest, lower(hex(hash)) AS hash, salt, payload
       FROM events WHERE seq > ? ORDER BY seq LIMIT ${PAGE}`,
      head.seq,
    );
    for (const row of rows) {
      const expected = linkOf(head, row.at, row.name, row.digest);
      const fault = faultIn(row, expected, earlier);
      if (fault) return verdict(fault);
      head = expected;
    }
    if (rows.length < PAGE) break;
    await new Promise(setImmediate);
  }
  const earlierSeq = Number.parseInt(earlier ?? "0", 10);
  if (earlierSeq <= head.seq) return verdict();
  return verdict(`The log was cut: it ends at event ${head.seq}, and the given head is event ${earlierSeq}.`);
}
