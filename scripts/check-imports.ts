// Holds the layering of src/: an import goes down the list, never up.
import { dirname, join, normalize } from "node:path";

const LAYERS = [
  ["cli", "mcp", "tui", "web", "studio", "dashboard"],
  ["daemon", "runner", "node"],
  ["tasks", "schedules", "gate", "cost", "memory", "skills", "gateway", "panes", "operations"],
  ["protocol", "client", "ledger", "config", "host"],
];
const SUBJECTS = 2;

const layerOf = (folder: string): number => LAYERS.findIndex((layer) => layer.includes(folder));

function fault(from: string, to: string): string | undefined {
  if (layerOf(to) < layerOf(from)) return "imports go down the layers, never up";
  if (layerOf(to) === SUBJECTS && layerOf(from) < SUBJECTS && from !== "daemon") {
    return "only the daemon imports subjects; use the client";
  }
  return undefined;
}

const source = join(import.meta.dir, "../src");
const faults: string[] = [];
for (const file of new Bun.Glob("*/**/*.{ts,tsx}").scanSync(source)) {
  const [from = ""] = file.split("/");
  if (layerOf(from) < 0) faults.push(`src/${from} is in no layer`);
  const text = await Bun.file(join(source, file)).text();
  for (const [, specifier = ""] of text.matchAll(/(?:from|import)\s*\(?\s*"(\.[^"]+)"/g)) {
    const [to = ""] = normalize(join(dirname(file), specifier)).split("/");
    const problem = layerOf(to) >= 0 && fault(from, to);
    if (problem) faults.push(`src/${file} imports ${specifier}: ${problem}`);
  }
}
for (const line of new Set(faults)) console.error(line);
process.exit(faults.length > 0 ? 1 : 0);
