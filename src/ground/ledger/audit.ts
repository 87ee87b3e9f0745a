import type { Result } from "../protocol/methods.ts";
import { type ChainLink, digestOf, GENESIS, type Head, headAfter, readLinks, SALT_LENGTH } from "./chain.ts";
import { erasureIn, unrecordedErasure } from "./erasure.ts";
import type { Reader } from "./sql.ts";

const PROOF = ", lower(hex(digest)) AS digest, lower(hex(hash)) AS hash, salt";

interface ProvenLink extends ChainLink {
  digest: string;
  hash: string;
  salt: string | null;
}

const format = (head: Head): string => `${head.seq}:${head.hash}`;
const seqOf = (head = "0"): number => Number.parseInt(head, 10);

function faultIn(link: ProvenLink, previous: Head, head: Head, earlier: string | undefined): string | undefined {
  const first = previous.seq + 1;
  const count = link.names.split("\n").length;
  const which = count === 1 ? `event ${first}` : `events ${first} to ${link.seq}`;
  if (link.seq > previous.seq + count) return `Event ${first} is missing.`;
  if (link.seq < previous.seq + count || link.hash !== head.hash) return `The chain breaks at ${which}.`;
  const { salt, payloads, digest } = link;
  if (payloads !== null && (salt?.length !== SALT_LENGTH || digestOf(salt, payloads) !== digest)) {
    return `What was recorded of ${which} was altered.`;
  }
  const earlierSeq = seqOf(earlier);
  if (earlierSeq >= first && earlierSeq <= head.seq && earlier !== format(head)) {
    return `The log was rewritten: event ${earlierSeq} is not the one that the given head names.`;
  }
  return undefined;
}

/**
 * Recomputes the chain from its start. Whoever can write the file can forge a whole new chain, and only a head that
 * was kept elsewhere (`earlier`) shows that, or a cut. Other work gets a turn between pages.
 */
export async function verifyChain(reader: Reader, earlier?: string): Promise<Result<"audit.verify">> {
  let head = GENESIS;
  let erased: number | undefined;
  let recorded = unrecordedErasure(reader) ?? 0;
  const verdict = (problem?: string): Result<"audit.verify"> => ({
    intact: problem === undefined,
    events: head.seq,
    head: format(head),
    problem,
    erased,
  });
  for (let more = true; more; await new Promise(setImmediate)) {
    const links = readLinks<ProvenLink>(reader, head.seq, PROOF);
    for (const link of links) {
      const next = headAfter(head, link, link.digest);
      const fault = faultIn(link, head, next, earlier);
      if (fault) return verdict(fault);
      head = next;
      if (link.payloads === null) erased = link.seq;
      recorded = Math.max(recorded, erasureIn(link));
    }
    more = links.length > 0;
  }
  if ((erased ?? 0) > recorded)
    return verdict(`What was recorded of event ${erased} was erased, and not by retention.`);
  const earlierSeq = seqOf(earlier);
  if (earlierSeq <= head.seq) return verdict();
  return verdict(`The log was cut: it ends at event ${head.seq}, and the given head is event ${earlierSeq}.`);
}
