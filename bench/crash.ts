// The seeded crash test at length. Usage: scripts/bun bench/crash.ts [KILLS] [SEED]
import { crashRepeatedly } from "../test/recovery/crashes.ts";
import { bench } from "./support/measure.ts";

const [kills = 1000, seed = 1] = process.argv.slice(2).map(Number);

await bench(async () => {
  const { faults, tasks, runnersKilled } = await crashRepeatedly({ seed, live: 50, kills });
  console.log(
    `${kills} kills of the daemon, ${runnersKilled} tasks' runners killed, ${tasks} tasks, ${faults.length} faults`,
  );
  if (faults.length > 0) throw new Error(faults.join("\n"));
});
