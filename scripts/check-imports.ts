// Holds the structure of src/: imports go down the layers, subjects form no cycle, and each table has one owner.
import { dirname, join, normalize } from "node:path";

const LAYERS = ["faces", "processes", "subjects", "ground"];

/** The only folder whose SQL may name each table. A table that is missing here is a fault too. */
const OWNERS: Record<string, string> = {
  "ground/ledger": "events marks",
  "subjects/tasks":
    "tasks task_descriptions task_counts dependencies attempts messages messages_away replies transcript",
  "subjects/dispatch": "dispatch_pauses last_resume failure_streaks",
  "subjects/work": "revisions includes checks stagings pulls landings flaky_tests",
  "subjects/panes": "panes",
  "subjects/cost": "calls spend running_totals pauses provider_pauses cost_mode lifted_caps raised_caps",
  "subjects/gate": "decisions approvals grants screenings",
  "subjects/schedules": "schedules firings",
  "subjects/notices": "noticed deliveries",
  "subjects/memory": `memories memory_contents memory_feedback memory_changes memory_projections memory_left_out
    memory_extractions memory_vectors`,
  "subjects/gateway": "tokens nodes node_calls nomad_jobs",
};

/** These work on a ledger's file while no daemon has it. */
const OFFLINE = /^faces\/cli\/commands\/operations\/(backup|restore)|^ground\/ledger\/carry-over/;

const source = join(import.meta.dir, "../src");
const ownerOf = new Map(
  Object.entries(OWNERS).flatMap(([owner, tables]) => tables.split(/\s+/).map((table) => [table, owner])),
);
const faults = new Set<string>();
/** By subject, those that it imports. */
const imported = new Map<string, Set<string>>();

function importFault([fromLayer = "", from]: string[], [toLayer = ""]: string[]): string | undefined {
  if (LAYERS.indexOf(toLayer) < LAYERS.indexOf(fromLayer)) return "imports go down the layers, never up";
  if (toLayer === "subjects" && fromLayer !== "subjects" && from !== "daemon") {
    return "only the daemon imports subjects; use the client";
  }
  return undefined;
}

for (const file of new Bun.Glob("**/*.{ts,tsx}").scanSync(source)) {
  const from = file.split("/");
  const [layer = "", folder = ""] = from;
  if (!LAYERS.includes(layer)) faults.add(`src/${file} is in no layer`);
  const text = await Bun.file(join(source, file)).text();
  for (const [, specifier = ""] of text.matchAll(/(?:from|import)\s*\(?\s*"(\.[^"]+)"/g)) {
    const to = normalize(join(dirname(file), specifier)).split("/");
    const problem = LAYERS.includes(to[0] ?? "") && importFault(from, to);
    if (problem) faults.add(`src/${file} imports ${specifier}: ${problem}`);
    if (layer === "subjects" && to[0] === layer && to[1] !== folder)
      imported.getOrInsert(folder, new Set()).add(to[1] ?? "");
  }
  for (const [, table = ""] of OFFLINE.test(file) ? [] : text.matchAll(/\b(?:FROM|JOIN|UPDATE|INTO)\s+([a-z_]+)/g)) {
    const owner = ownerOf.get(table);
    if (owner && !file.startsWith(`${owner}/`))
      faults.add(`src/${file} has SQL on ${table}, which belongs to ${owner}`);
  }
}

const migrations = join(source, "ground/ledger/migrations");
for (const file of new Bun.Glob("*.sql").scanSync(migrations)) {
  const text = await Bun.file(join(migrations, file)).text();
  for (const [, table = ""] of text.matchAll(/^CREATE TABLE (\w+)/gm)) {
    if (!ownerOf.has(table) && !text.includes(`${table} RENAME TO`))
      faults.add(`The table ${table} has no owner in scripts/check-imports.ts`);
  }
}

function findCycles(path: string[]): void {
  for (const next of imported.get(path.at(-1) ?? "") ?? []) {
    if (next === path[0]) faults.add(`These subjects import one another: ${path.toSorted().join(", ")}`);
    else if (!path.includes(next)) findCycles([...path, next]);
  }
}
for (const subject of imported.keys()) findCycles([subject]);

for (const line of faults) console.error(line);
process.exit(faults.size > 0 ? 1 : 0);
