// How long a recorded verdict takes on an agent's socket: through the runner and the policy, and onto the disk.
// Usage: scripts/bun bench/gate-ask.ts
import { join } from "node:path";
import { dialSocket } from "../src/client/bun-socket.ts";
import { Client } from "../src/client/client.ts";
import { startColibri } from "../test/support/colibri.ts";
import { runCleanups } from "../test/support/scratch.ts";

const CALLS = 3000;
const WARM_UP = 200;

const colibri = await startColibri();
const task = await colibri.reaches(colibri.script(["sleep: 600"]), { status: "started" });
const cwd = join(colibri.home, "tasks", task.id);
const [socket = ""] = new Bun.Glob("*/sockets/agent.sock").scanSync({ cwd, absolute: true, onlyFiles: false });
let asked = 0;

async function timeCalls(count: number): Promise<number[]> {
  const client = await Client.open(dialSocket(socket));
  const times: number[] = [];
  while (times.length < count) {
    const command = `cd src && grep -rn "name${++asked}" . | head -20 > /tmp/found-${asked}.txt`;
    const start = performance.now();
    const { allow, reason } = await client.call("gate.ask", {
      callId: String(asked),
      tool: "bash",
      input: { command },
    });
    times.push(performance.now() - start);
    if (!allow) throw new Error(reason);
  }
  client.close();
  return times;
}

await timeCalls(WARM_UP);
for (const callers of [1, 50]) {
  const each = await Promise.all(Array.from({ length: callers }, () => timeCalls(CALLS / callers)));
  const times = each.flat().sort((a, b) => a - b);
  const at = (share: number): string => `${times[Math.floor(times.length * share)]?.toFixed(2)} ms`;
  console.log(`${callers} at once: median ${at(0.5)}, p99 ${at(0.99)}`);
}
await runCleanups();
