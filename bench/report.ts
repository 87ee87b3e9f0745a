// How long `report.get` takes with a thousand tasks in the ledger, and with a million.
// Usage: scripts/bun bench/report.ts
import { Database } from "bun:sqlite";
import { join } from "node:path";
import { startColibri } from "../test/support/colibri.ts";
import { runCleanups } from "../test/support/scratch.ts";

const CALLS = 200;

/** Every task changed within the last day, and a quarter each are done, failed, cancelled and waiting. */
const FILL = `WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?1)
  INSERT INTO tasks (id, kind, status, reason, title, priority, lane, request, created_at, updated_at)
  SELECT printf('%08x', n), 'run', '["done","failed","cancelled","waiting"]' ->> (n % 4),
    '[null,"timeout",null,"dependency"]' ->> (n % 4), 'Task ' || n, 0, '{"by":"agent","capabilities":[]}', '{}',
    ?2 - ?1 + n, ?2 - ?1 + n
  FROM numbers`;

for (const count of [1000, 1_000_000]) {
  const colibri = await startColibri();
  await colibri.kill();
  const ledger = new Database(join(colibri.home, "ledger/colibri.sqlite"));
  ledger.run(FILL, [count, Date.now()]);
  ledger.close();
  await colibri.start();
  const times: number[] = [];
  for (let call = 0; call < CALLS; call++) {
    const start = performance.now();
    await colibri.call("report.get");
    times.push(performance.now() - start);
  }
  times.sort((a, b) => a - b);
  console.log(`${count} tasks: median ${times[CALLS / 2]?.toFixed(1)} ms`);
  await runCleanups();
}
