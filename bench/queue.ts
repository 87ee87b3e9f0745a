// Durable create, claim and finish, against BullMQ and graphile-worker. Needs redis-server and postgresql.
import { join } from "node:path";
import { startColibri } from "../test/support/colibri.ts";
import { bench, inFlight, inTurns, mustRun, report, timed } from "./support/measure.ts";
import { installPeer, peerNode, QUIET, startPostgres, startRedis } from "./support/peers.ts";

const COUNT = 20_000;
const WIDTH = 64;
const BATCH = 500;
const TASK = { title: "A task", description: "x".repeat(180) };

async function oneByOne(): Promise<number> {
  const colibri = await startColibri();
  const elapsed = await timed(() =>
    inFlight(WIDTH, COUNT, async () => {
      await colibri.call("task.create", TASK);
      const { task, lease } = await colibri.call("task.claim", { worker: "bench" });
      await colibri.call("task.transition", { id: task.id, lease: lease.token, status: "done" });
    }),
  );
  return checked(colibri, elapsed);
}

async function batched(): Promise<number> {
  const colibri = await startColibri();
  const elapsed = await timed(() =>
    inFlight(2, COUNT / BATCH, async () => {
      await colibri.call("task.createMany", { tasks: Array(BATCH).fill(TASK) });
      const { tasks, lease } = await colibri.call("task.claimMany", { worker: "bench", count: BATCH });
      await colibri.call("task.transitionMany", { ids: tasks.map(({ id }) => id), lease: lease.token, status: "done" });
    }),
  );
  return checked(colibri, elapsed);
}

async function checked(colibri, elapsed: number): Promise<number> {
  const { tasks } = await colibri.call("status");
  if (tasks.done !== COUNT) throw new Error(`Only ${tasks.done} tasks are done.`);
  await colibri.kill();
  return elapsed;
}

await bench(async () => {
  const peers = await installPeer("queue-peers", ["bullmq@6.9.0", "ioredis@5", "graphile-worker@0.18.0"]);
  const script = [await peerNode(), join(import.meta.dir, "peers/queues.mjs"), peers];
  const peer = (name: string, address: string | number) => async (): Promise<number> =>
    Number(await mustRun([...script, name, ...[address, COUNT, WIDTH, BATCH].map(String)], { env: QUIET }));
  const ms = await inTurns(3, {
    "Colibri, one by one": oneByOne,
    "BullMQ, appendfsync always": peer("bullmq", await startRedis()),
    "Colibri, batched": batched,
    "graphile-worker, batched": peer("graphile", (await startPostgres()).url),
  });
  for (const [name, elapsed] of Object.entries(ms)) report(name, (COUNT / elapsed) * 1000, "tasks/s");
});
