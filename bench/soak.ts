// Mixed work for a long time, with the daemon's memory and open files sampled. Usage: scripts/bun bench/soak.ts [MINUTES]
import { readdirSync } from "node:fs";
import { chatModel, withAgent } from "../test/support/chat-model.ts";
import { startColibri } from "../test/support/colibri.ts";
import { makeRepo } from "../test/support/repo.ts";
import { bench, pssOf } from "./support/measure.ts";

const MINUTES = Number(process.argv[2] ?? 30);
const SAMPLES = 10;
/** A steady trickle, as in a night's work. */
const REST_MS = 1000;

await bench(async () => {
  const model = chatModel([{ text: "ok" }]);
  const colibri = await startColibri(withAgent(model, "test", { top: "budget.daily_usd = 100000" }));
  const repo = makeRepo();
  await colibri.call("schedule.create", { name: "tick", every: "1m", task: { title: "Tick", command: ["true"] } });
  let rounds = 0;

  const round = async (n: number): Promise<void> => {
    const watcher = await colibri.connect();
    await watcher.subscribe({}, () => {});
    const steps = ["model: hi", `run: echo ${n} > a`, "---", `run: echo ${n} > b`];
    const agent = await colibri.finished(colibri.script(steps, { agent: "coder", repo, verify: "test -e b" }));
    if (agent.result !== "checked") throw new Error(JSON.stringify(agent));
    const held = await colibri.reaches(colibri.script([`run: cat ~/.ssh/none-${n}`]), { reason: "approval" });
    const [approval] = (await colibri.call("approval.list")).approvals;
    await colibri.call("approval.decide", { id: approval.id, decision: "deny" });
    await colibri.finished(held);
    await colibri.call("task.createMany", { tasks: Array(50).fill({ title: "Board" }) });
    const { tasks, lease } = await colibri.call("task.claimMany", { worker: "soak", count: 50 });
    await colibri.call("task.transitionMany", { ids: tasks.map(({ id }) => id), lease: lease.token, status: "done" });
    await colibri.call("memory.remember", { text: `Round ${n} went well`, scope: "global", sourceRef: "soak" });
    await colibri.call("memory.recall", { query: "round", scope: "global" });
    await colibri.cli(["status", "report", "cost", "snapshot", "list-tasks"][n % 5]);
    watcher.close();
    model.requests.length = 0;
  };

  const started = performance.now();
  for (let sample = 1; sample <= SAMPLES; sample++) {
    while (performance.now() - started < (MINUTES * 60_000 * sample) / SAMPLES) {
      await round(rounds++);
      await Bun.sleep(REST_MS);
    }
    const { pid } = colibri.daemon;
    const minute = ((MINUTES * sample) / SAMPLES).toFixed(0);
    console.log(
      `minute ${minute}: ${rounds} rounds, ${pssOf([pid]).toFixed(0)} MiB, ${readdirSync(`/proc/${pid}/fd`).length} open files`,
    );
  }
});
