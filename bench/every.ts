// Times every method, command and MCP tool on a ledger of a thousand tasks and on one of a year, worst gap first.
// It fails when a case does, or when something has no case. Usage: scripts/bun bench/every.ts [TASKS] [CASES]
// It needs the MCP clients that test/mcp/install fetches.
import { attemptCases } from "./every/cases/attempts.ts";
import { daemonCases } from "./every/cases/daemon.ts";
import { gateCases } from "./every/cases/gate.ts";
import { gatewayCases } from "./every/cases/gateway.ts";
import { memoryCases } from "./every/cases/memory.ts";
import { operationCases } from "./every/cases/operations.ts";
import { paneCases } from "./every/cases/panes.ts";
import { readingCases } from "./every/cases/reading.ts";
import { setupCases } from "./every/cases/setup.ts";
import { taskCases } from "./every/cases/tasks.ts";
import { toolCases } from "./every/cases/tools.ts";
import { NOT_TIMED, untimed } from "./every/coverage.ts";
import { A_YEAR, filledLedger } from "./every/ledger/filled.ts";
import { type Case, Scene } from "./every/scene.ts";
import { bench, median, report } from "./support/measure.ts";

const SMALL = 1000;
const LARGE = Number(process.argv[2] ?? A_YEAR);
/** A pattern for the names of the cases to run. With it, nothing is said of what was left out. */
const ONLY = process.argv[3];
const ROUNDS = 15;
/** A slow case is repeated only for this long. */
const PATIENCE_MS = 3000;

/** Reading comes first, while the ledgers are as they were filled, and stopping the daemon last. */
const CASES: Record<string, Case> = {
  ...readingCases,
  ...taskCases,
  ...attemptCases,
  ...gateCases,
  ...memoryCases,
  ...paneCases,
  ...toolCases,
  ...gatewayCases,
  ...setupCases,
  ...operationCases,
  ...daemonCases,
};

async function repeat(scenes: Scene[], play: Case): Promise<void> {
  const started = performance.now();
  for (let round = 0; round < ROUNDS && (round < 2 || performance.now() - started < PATIENCE_MS); round++) {
    for (const scene of scenes) await play(scene, round);
  }
}

function rowsOf(small: Scene, large: Scene): { name: string; before: number; after: number }[] {
  return [...large.times].map(([name, times]) => ({
    name,
    before: median(small.times.get(name) ?? []),
    after: median(times),
  }));
}

await bench(async () => {
  const small = await Scene.open(await filledLedger(SMALL));
  const large = await Scene.open(await filledLedger(LARGE));
  const faults: string[] = [];
  for (const [name, play] of Object.entries(CASES)) {
    if (ONLY && !new RegExp(ONLY).test(name)) continue;
    const known = large.times.size;
    await repeat([small, large], play).catch((error) => faults.push(`The case "${name}" failed: ${error.message}`));
    // A whole run is long, so each timing is also told as it comes.
    for (const row of rowsOf(small, large).slice(known))
      console.error(`${row.name}: ${row.before.toFixed(2)} ms, and ${row.after.toFixed(2)} ms`);
  }

  console.log(`With ${SMALL.toLocaleString("en")} finished tasks, and with ${LARGE.toLocaleString("en")}:`);
  const rows = rowsOf(small, large);
  for (const { name, before, after } of rows.sort((a, b) => b.after / b.before - a.after / a.before)) {
    report(name, before, `ms, and ${Number(after.toPrecision(3))} ms (× ${(after / before).toFixed(1)})`);
  }
  if (!ONLY) {
    for (const [name, reason] of Object.entries(NOT_TIMED)) console.log(`${name} is not timed. ${reason}`);
    faults.push(...untimed(large).map((name) => `${name} has no case.`));
  }
  if (faults.length > 0) throw new Error(faults.join("\n"));
});
