import { setImmediate } from "node:timers/promises";
import type { Change, Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { ParsedParams, Result } from "../../ground/protocol/methods.ts";
import { type Actor, findRecord, GLOBAL, isAgent, mayReplace, resolveScope } from "./access.ts";
import type { Memory } from "./memory.ts";
import { signed, store } from "./remember.ts";
import { contentOf, type RecordRow } from "./rows.ts";

type Params = ParsedParams<"memory.improve">;
type Improved = Result<"memory.improve">;

/** The most records that one commit merges away. */
const MOST_MERGED = 500;
/** How many gists are read without giving other requests a turn. */
const SLICE = 500;

const FIELDS: Record<Params["action"], string[]> = {
  correct: ["id", "text", "facts", "sourceRef"],
  supersede: ["id", "by"],
  feedback: ["id", "helped"],
  merge: ["scope"],
  widen: ["id"],
};

export async function improve(memory: Memory, actor: Actor, { action, ...params }: Params): Promise<Change<Improved>> {
  const stray = Object.keys(params).find((field) => !FIELDS[action].includes(field));
  if (stray) throw new ColibriError("INVALID_PARAMS", `${action} takes ${FIELDS[action].join(", ")}, not ${stray}.`);
  if (action !== "merge") return (tx) => improveOne(memory, tx, actor, { action, ...params });
  const scope = resolveScope(memory, actor, params.scope);
  const gists = await sharedGists(memory.ledger, scope);
  return (tx) => merge(memory, tx, actor, scope, gists);
}

function improveOne(memory: Memory, tx: Tx, actor: Actor, { action, ...params }: Params): Improved {
  const given = <Field extends keyof typeof params>(field: Field): NonNullable<(typeof params)[Field]> => {
    const value = params[field];
    if (value === undefined || value === null) throw new ColibriError("INVALID_PARAMS", `${action} needs ${field}.`);
    return value;
  };
  const standing = (id: string): RecordRow => {
    const row = findRecord(memory, actor, id);
    if (row.superseded_by === null) return row;
    throw new ColibriError("CONFLICT", `Record ${row.id} has been superseded by ${row.superseded_by}.`);
  };
  const row = standing(given("id"));
  if (action === "feedback") return rate(tx, actor, row, given("helped"));
  if (action === "widen") return widen(memory, tx, actor, row);
  if (!mayReplace(actor, row)) {
    throw new ColibriError("FORBIDDEN", `Record ${row.id} is by ${row.author}. Give feedback, or remember your own.`);
  }
  if (action === "supersede") {
    const by = standing(given("by"));
    if (by.id === row.id || by.scope !== row.scope) {
      throw new ColibriError("CONFLICT", `Record ${row.id} can be superseded only by another one in its scope.`);
    }
    return { id: by.id, superseded: [supersede(memory, tx, row, by.id)] };
  }
  const note = { text: given("text"), facts: params.facts, scope: row.scope, thread: row.thread ?? undefined };
  const { id } = store(memory, tx, { ...note, ...signed(tx, actor, params.sourceRef), at: tx.now }, true);
  return { id, superseded: id === row.id ? [] : [supersede(memory, tx, row, id)] };
}

/** The operator takes a note as their own, for every repository. */
function widen(memory: Memory, tx: Tx, actor: Actor, row: RecordRow): Improved {
  if (actor.task !== undefined) throw new ColibriError("FORBIDDEN", "Only the operator can make a note global.");
  if (row.scope === GLOBAL) return { id: row.id, superseded: [] };
  const { id } = store(memory, tx, { ...contentOf(row), author: actor.author, scope: GLOBAL, at: row.at }, true);
  return { id, superseded: [supersede(memory, tx, row, id)] };
}

export function supersede(memory: Memory, tx: Tx, row: Pick<RecordRow, "id" | "scope" | "place">, by: string): string {
  tx.run("UPDATE memories SET superseded_by = ? WHERE id = ?", by, row.id);
  memory.feed.append(tx, row);
  tx.emit("memory.changed", { id: row.id, change: "superseded" });
  return row.id;
}

/** Each task and each operator has one vote on a record, which they may change. */
function rate(tx: Tx, actor: Actor, { no, id }: RecordRow, helped: boolean): Improved {
  const voter = actor.task ?? actor.author;
  const vote = helped ? 1 : -1;
  const earlier = tx.get<{ vote: number }>(
    "SELECT vote FROM memory_feedback WHERE record = ? AND voter = ?",
    no,
    voter,
  );
  if (earlier?.vote !== vote) {
    tx.run("REPLACE INTO memory_feedback VALUES (?, ?, ?)", no, voter, vote);
    tx.run("UPDATE memories SET helped = helped + ? WHERE no = ?", vote - (earlier?.vote ?? 0), no);
    tx.emit("memory.changed", { id, change: "rated" });
  }
  return { id, superseded: [] };
}

/** The gists that several records of a scope have. */
async function sharedGists(ledger: Reader, scope: string): Promise<string[]> {
  const shared: string[] = [];
  for (let after: string | undefined = ""; after !== undefined; await setImmediate()) {
    const rows: { gist: string; records: number }[] = ledger.all(
      `SELECT gist, count(*) AS records FROM memories WHERE scope = ? AND superseded_by IS NULL AND gist > ?
       GROUP BY gist ORDER BY gist LIMIT ${SLICE}`,
      scope,
      after,
    );
    shared.push(...rows.flatMap(({ gist, records }) => (records > 1 ? gist : [])));
    after = rows[SLICE - 1]?.gist;
  }
  return shared;
}

/** Of each set of near-duplicates, the operator's is kept, or else the newest. It gains the feedback of the others. */
function merge(memory: Memory, tx: Tx, actor: Actor, scope: string, gists: string[]): Improved {
  const rows = tx.all<Omit<RecordRow, "json"> & { gist: string }>(
    `SELECT * FROM memories INDEXED BY memories_by_gist
     WHERE scope = ? AND superseded_by IS NULL AND gist IN (SELECT value FROM json_each(?))`,
    scope,
    JSON.stringify(gists),
  );
  const pairs = [...Map.groupBy(rows, ({ gist }) => gist).values()].flatMap((alike) => {
    const [kept, ...others] = alike.sort(
      (a, b) => Number(isAgent(a.author)) - Number(isAgent(b.author)) || b.no - a.no,
    );
    return kept ? others.filter((row) => mayReplace(actor, row)).map((row) => ({ row, kept })) : [];
  });
  const superseded = pairs.slice(0, MOST_MERGED).map(({ row, kept }) => {
    tx.run("UPDATE memories SET helped = helped + ? WHERE no = ?", row.helped, kept.no);
    return supersede(memory, tx, row, kept.id);
  });
  return { superseded, more: pairs.length > MOST_MERGED || undefined };
}
