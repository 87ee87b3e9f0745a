import { once } from "node:events";
import { readFileSync } from "node:fs";
import * as rdf from "oxigraph/web.js";
import wasm from "oxigraph/web_bg.wasm" with { type: "file" };
import type { Reader } from "../../../ground/ledger/sql.ts";
import { messageOf } from "../../../ground/protocol/errors.ts";
import type { ParsedParams, Result } from "../../../ground/protocol/methods.ts";
import { factsOf, RECORDS, type RecordRow } from "../rows.ts";

const NAMES = "colibri:";
const DATE_TIME = "<http://www.w3.org/2001/XMLSchema#dateTime>";
const PREFIX = `PREFIX : <${NAMES}> `;
const PROVENANCE = `<${NAMES}provenance>`;
const MAX_REPLY_BYTES = 3 * 1024 * 1024;
const LOAD_BATCH = 2000;
/** Of the records with these ids, those that stand and may have facts. */
const WITH_FACTS = `${RECORDS} WHERE id IN (SELECT value FROM json_each(?)) AND superseded_by IS NULL
  AND (json ->> 'facts' IS NOT NULL OR m.no IN (SELECT record FROM memory_extractions))`;
/** Lets the daemon, which enforces the time limit, act first. */
const GRACE_MS = 2000;

/** Oxigraph cannot be interrupted. If the daemon is gone when the time is up, this thread ends the process. */
const WATCHDOG = `let timer;
onmessage = ({ data }) => {
  clearTimeout(timer);
  if (data) timer = setTimeout(() => process.kill(process.pid, "SIGKILL"), data);
};`;

function iri(name: string): string {
  const escaped = encodeURI(name.toWellFormed()).replaceAll("#", "%23");
  // Two slashes would start a host name.
  return `<${NAMES}${escaped.replace(/^\/\//, "/%2F")}>`;
}

/** A query can make up a name that is not UTF-8. */
function decoded(name: string): string {
  try {
    return decodeURIComponent(name);
  } catch {
    return name;
  }
}

function textOf(term: rdf.Term | undefined): string | null {
  if (!term) return null;
  const isName = term.termType === "NamedNode" && term.value.startsWith(NAMES);
  return isName ? decoded(term.value.slice(NAMES.length)) : term.termType === "Quad" ? term.toString() : term.value;
}

/** Each way that a record's facts were derived has a named graph, whose provenance is in one more. */
function graphsOf(ledger: Reader, row: RecordRow): { graph: string; quads: string[] }[] {
  const byMethod = Map.groupBy(factsOf(ledger, row), (fact) => fact.derivationMethod);
  return Array.from(byMethod, ([method, facts]) => {
    const graph = iri(`derivation/${row.id}/${method}`);
    const { sourceRef = "", derivedAt = 0 } = facts[0] ?? {};
    const about = {
      record: JSON.stringify(row.id),
      scope: JSON.stringify(row.scope),
      source_ref: JSON.stringify(sourceRef),
      derivation_method: JSON.stringify(method),
      derived_at: `"${new Date(derivedAt).toISOString()}"^^${DATE_TIME}`,
    };
    const quads = [
      ...facts.map(({ subject, predicate, object }) => `${iri(subject)} ${iri(predicate)} ${iri(object)} ${graph} .`),
      ...Object.entries(about).map(([name, value]) => `${graph} ${iri(name)} ${value} ${PROVENANCE} .`),
    ];
    return { graph, quads };
  });
}

/** Gives a function that brings the store up to date with the ledger. */
function follow(ledger: Reader, store: rdf.Store): () => void {
  const loaded = new Map<string, string[]>();
  const seen = { change: 0, content: 0 };
  const reload = (ids: string[]): void => {
    for (const graph of ids.flatMap((id) => loaded.get(id) ?? [])) {
      store.update(`DROP SILENT GRAPH ${graph}; DELETE WHERE { GRAPH ${PROVENANCE} { ${graph} ?name ?value } }`);
    }
    const quads = ledger.all<RecordRow>(WITH_FACTS, JSON.stringify(ids)).flatMap((row) => {
      const graphs = graphsOf(ledger, row);
      loaded.set(
        row.id,
        graphs.map(({ graph }) => graph),
      );
      return graphs.flatMap(({ quads }) => quads);
    });
    store.load(quads.join("\n"), { format: "application/n-quads", no_transaction: true });
  };
  return () => {
    const changed = ledger.all<{ id: string; seq: number }>(
      "SELECT id, seq FROM memory_changes WHERE seq > ? ORDER BY seq",
      seen.change,
    );
    const extracted = ledger.all<{ id: string; content: number }>(
      "SELECT id, e.content FROM memory_extractions e JOIN memories ON no = record WHERE e.content > ? ORDER BY e.content",
      seen.content,
    );
    seen.change = changed.at(-1)?.seq ?? seen.change;
    seen.content = extracted.at(-1)?.content ?? seen.content;
    const ids = [...new Set([...changed, ...extracted].map((row) => row.id))];
    for (let from = 0; from < ids.length; from += LOAD_BATCH) reload(ids.slice(from, from + LOAD_BATCH));
  };
}

function answer(store: rdf.Store, query: string): Result<"memory.sparql"> {
  const found = store.query(PREFIX + query, { use_default_graph_as_union: true });
  if (!Array.isArray(found)) return { columns: ["answer"], rows: [[String(found)]] };
  const solutions = found.map((item) =>
    item instanceof Map
      ? item
      : new Map<string, rdf.Term>(
          Object.entries({ subject: item.subject, predicate: item.predicate, object: item.object }),
        ),
  );
  const columns = [...new Set(solutions.flatMap((solution) => [...solution.keys()]))];
  return { columns, rows: solutions.map((solution) => columns.map((column) => textOf(solution.get(column)))) };
}

function replyTo(store: rdf.Store, query: string): string {
  try {
    const reply = JSON.stringify(answer(store, query));
    if (Buffer.byteLength(reply) <= MAX_REPLY_BYTES) return reply;
    return JSON.stringify({ error: "The result is larger than 3 MB. Add a LIMIT." });
  } catch (error) {
    if (error instanceof WebAssembly.RuntimeError) throw error;
    const cause = messageOf(error).replace(/(?<=^error at 1:)\d+/, (column) => String(Number(column) - PREFIX.length));
    return JSON.stringify({ error: `The query must be a valid SELECT, ASK, CONSTRUCT or DESCRIBE: ${cause}` });
  }
}

/** Answers one query a line with two lines: `ready` once the facts are loaded and the time limit runs, then the reply. */
export async function serveQueries(ledger: Reader): Promise<void> {
  rdf.initSync({ module: readFileSync(wasm as unknown as string) });
  const store = new rdf.Store();
  const catchUp = follow(ledger, store);
  const watchdog = new Worker(URL.createObjectURL(new Blob([WATCHDOG])));
  await once(watchdog, "open");
  for await (const line of console) {
    if (line === "") continue;
    const { query, timeoutMs }: ParsedParams<"memory.sparql"> = JSON.parse(line);
    catchUp();
    await Bun.stdout.write("ready\n");
    watchdog.postMessage(timeoutMs + GRACE_MS);
    const reply = replyTo(store, query);
    watchdog.postMessage(0);
    await Bun.stdout.write(`${reply}\n`);
  }
}
