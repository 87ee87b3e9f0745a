import { randomId } from "../../ground/host/ids.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { MemoryRecord } from "../../ground/protocol/methods/memory.ts";
import type { ParsedParams, Result } from "../../ground/protocol/methods.ts";
import { type Actor, isAgent, scopeToWrite } from "./access.ts";
import { keep } from "./contents.ts";
import { gistOf } from "./gist.ts";
import type { Memory } from "./memory.ts";
import { type Content, lastChange, PLACES_PER_THREAD } from "./rows.ts";
import { withoutSecrets } from "./servers.ts";

const ID_LENGTH = 12;
/** An agent in a loop must not fill the disk, or drown what others have learned. */
const MOST_PER_TASK = 1000;

type Draft = Omit<MemoryRecord, "id"> & { id?: string };

/** A time without an offset is in UTC. */
export function instantOf(at: string | number | undefined, now: number): number {
  if (typeof at !== "string") return Math.round(at ?? now);
  return Date.parse(at.replace(" ", "T").replace(/T[\d:.]+$/, "$&Z"));
}

const digestOf = (...parts: unknown[]): string => Bun.SHA256.hash(JSON.stringify(parts), "base64").slice(0, 22);

function cleanContent(memory: Memory, { text, sourceRef, facts }: Content): Content {
  const clean = (value: string): string => withoutSecrets(memory, value);
  const cleanFacts = facts?.map(({ subject, predicate, object }) => {
    // A fact is a name and a value, and its name may be all that shows the value to be secret.
    const name = (/^(is|=)$/.test(predicate) ? subject : predicate).replace(/[_ ]/g, "-");
    const isSecret = !clean(`${name}=value`).endsWith("=value");
    return { subject: clean(subject), predicate: clean(predicate), object: isSecret ? "[secret]" : clean(object) };
  });
  return { text: clean(text), sourceRef: clean(sourceRef), facts: cleanFacts?.length ? cleanFacts : undefined };
}

function nextPlace(tx: Tx, no: number, scope: string, thread: string | null): number {
  const query = "SELECT max(place) AS place FROM memories WHERE scope = ? AND thread = ?";
  const last = thread === null ? null : tx.get<{ place: number | null }>(query, scope, thread)?.place;
  return last && last % PLACES_PER_THREAD < PLACES_PER_THREAD / 2 ? last + 1 : no * PLACES_PER_THREAD;
}

/** Stores a record without its secrets, unless its source has said the same. `revive` overlooks a superseded twin. */
export function store(memory: Memory, tx: Tx, draft: Draft, revive = false): Result<"memory.remember"> {
  const { scope, author, task = null } = draft;
  const content = cleanContent(memory, draft);
  const wording = content.text.normalize("NFC").replaceAll("\r\n", "\n").trim();
  const digest = digestOf(scope, content.sourceRef, wording, content.facts, isAgent(author) && author);
  const twin = tx.get<{ id: string; superseded_by: string | null }>(
    "SELECT id, superseded_by FROM memories WHERE digest = ? ORDER BY superseded_by IS NOT NULL LIMIT 1",
    digest,
  );
  if (twin && !draft.supersededBy && !(revive && twin.superseded_by)) {
    return { id: twin.id, created: false, supersededBy: twin.superseded_by ?? undefined };
  }

  const no = lastChange(tx) + 1;
  const id = draft.id ?? randomId(ID_LENGTH);
  const thread = draft.thread === undefined ? null : withoutSecrets(memory, draft.thread);
  const place = nextPlace(tx, no, scope, thread);
  const gist = digestOf(gistOf(content.text), content.facts, thread);
  tx.run(
    `INSERT INTO memories (no, id, scope, thread, place, content, digest, gist, author, task, at, stored_at, helped, superseded_by)
     VALUES ($no, $id, $scope, $thread, $place, $content, $digest, $gist, $author, $task, $at, $now, $helped, $by)`,
    {
      ...{ no, id, scope, thread, place, digest, gist, author, task, content: keep(tx, content) },
      ...{ at: draft.at, now: tx.now, helped: draft.helped ?? 0, by: draft.supersededBy ?? null },
    },
  );
  memory.feed.append(tx, { id, scope, place });
  tx.emit("memory.changed", { id, change: "remembered" });
  return { id, created: true };
}

/** The fields of a new record that say who wrote it. */
export function signed(
  tx: Tx,
  { author, task }: Actor,
  sourceRef?: string,
): Pick<Draft, "author" | "task" | "sourceRef"> {
  if (task === undefined) return { author, sourceRef: sourceRef ?? author };
  if (tx.get(`SELECT 1 FROM memories WHERE task = ? LIMIT 1 OFFSET ${MOST_PER_TASK - 1}`, task)) {
    throw new ColibriError("LIMIT_EXCEEDED", `A task may leave at most ${MOST_PER_TASK} records.`);
  }
  return { author, task, sourceRef: sourceRef ?? `task:${task}` };
}

export function remember(
  memory: Memory,
  tx: Tx,
  actor: Actor,
  { scope, sourceRef, at, ...note }: ParsedParams<"memory.remember">,
): Result<"memory.remember"> {
  const draft = { ...note, ...signed(tx, actor, sourceRef), scope: scopeToWrite(memory, actor, scope) };
  return store(memory, tx, { ...draft, at: instantOf(at, tx.now) });
}
