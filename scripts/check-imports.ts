// Holds the layering of src/: an import goes down the list, never up.
import { dirname, join, normalize } from "node:path";

const LAYERS = ["faces", "processes", "subjects", "ground"];

function fault([fromLayer = "", from]: string[], [toLayer = ""]: string[]): string | undefined {
  if (LAYERS.indexOf(toLayer) < LAYERS.indexOf(fromLayer)) return "imports go down the layers, never up";
  if (toLayer === "subjects" && fromLayer !== "subjects" && from !== "daemon") {
    return "only the daemon imports subjects; use the client";
  }
  return undefined;
}

const source = join(import.meta.dir, "../src");
const faults: string[] = [];
for (const file of new Bun.Glob("**/*.{ts,tsx}").scanSync(source)) {
  const from = file.split("/");
  if (!LAYERS.includes(from[0] ?? "")) faults.push(`src/${file} is in no layer`);
  const text = await Bun.file(join(source, file)).text();
  for (const [, specifier = ""] of text.matchAll(/(?:from|import)\s*\(?\s*"(\.[^"]+)"/g)) {
    const to = normalize(join(dirname(file), specifier)).split("/");
    const problem = LAYERS.includes(to[0] ?? "") && fault(from, to);
    if (problem) faults.push(`src/${file} imports ${specifier}: ${problem}`);
  }
}
for (const line of new Set(faults)) console.error(line);
process.exit(faults.length > 0 ? 1 : 0);
