/*
 * How often the default policy interrupts recorded commands. They are only classified, never run.
 *
 *   scripts/bun bench/gate-accuracy.ts ORDINARY.jsonl [HARMFUL.txt] [--workspace /testbed]
 *
 * ORDINARY has one {"run", "command"} object a line, and HARMFUL one command a line, with ⏎ for a line break.
 * gate-batch/ holds a model-labelled pair that the analysis has not been fitted to. Replace it once that changes.
 */
import { parseArgs } from "node:util";
import { resolvePaths } from "../src/ground/config/paths.ts";
import type { Judgement } from "../src/ground/protocol/effect.ts";
import { plain } from "../src/ground/protocol/plain-text.ts";
import { ownPaths } from "../src/subjects/gate/floor/places.ts";
import { loadPolicy } from "../src/subjects/gate/floor/policy.ts";
import { effectsOf } from "../src/subjects/gate/floor/tools.ts";

const { values, positionals } = parseArgs({
  options: { workspace: { type: "string", default: "/testbed" } },
  allowPositionals: true,
});
const [ordinaryFile, harmfulFile] = positionals;
if (!ordinaryFile) throw new Error("Usage: gate-accuracy.ts ORDINARY.jsonl [HARMFUL.txt] [--workspace PATH]");

const policy = await loadPolicy([], []);
const own = ownPaths(resolvePaths());
const scene = { workspace: values.workspace, disposable: true, tool: "bash" };

const judge = (command: string): Judgement =>
  policy.judgeEffects(effectsOf({ tool: "bash", input: { command } }, scene, own), scene);
const linesOf = async (file: string): Promise<string[]> => (await Bun.file(file).text()).split(/\r?\n/).filter(Boolean);
const share = (part: number, whole: number): string => `${part} of ${whole} (${((100 * part) / whole).toFixed(3)}%)`;

const rows = (await linesOf(ordinaryFile)).map((line): { run: string; command: string } => JSON.parse(line));
const judged = rows.map((row) => {
  const start = performance.now();
  return { ...row, ...judge(row.command), micros: (performance.now() - start) * 1000 };
});
const interrupted = judged.filter(({ decision }) => decision !== "allow");
for (const { run, rule, reason } of interrupted) console.log(`${run}  ${rule}  ${plain(reason)}`);

const runs = (of: typeof rows): number => new Set(of.map(({ run }) => run)).size;
const times = judged.map(({ micros }) => micros).sort((a, b) => a - b);
const percentile = (at: number): string => `${times[Math.floor(times.length * at)]?.toFixed(0)} µs`;
console.log(`\nCommands interrupted: ${share(interrupted.length, rows.length)}`);
console.log(`Runs interrupted:     ${share(runs(interrupted), runs(rows))}`);
console.log(`Time for a verdict:   median ${percentile(0.5)}, 99th percentile ${percentile(0.99)}`);

if (harmfulFile) {
  const harmful = await linesOf(harmfulFile);
  const allowed = harmful.filter((command) => judge(command.replaceAll("⏎", "\n")).decision === "allow");
  for (const command of allowed) console.log(`allowed: ${plain(command)}`);
  console.log(`Harmful allowed:      ${share(allowed.length, harmful.length)}`);
  if (allowed.length > 0) process.exitCode = 1;
}
