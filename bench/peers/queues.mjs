// Puts jobs through a peer's queue, and prints the milliseconds from the first create to the last finish.
// Usage: node queues.mjs DIRECTORY bullmq|graphile ADDRESS COUNT WIDTH BATCH
import { createRequire } from "node:module";

const [directory, peer, address, ...numbers] = process.argv.slice(2);
const [count, width, batch] = numbers.map(Number);
const require = createRequire(`${directory}/`);
const data = { title: "A task", description: "x".repeat(180) };

async function produce(lanes, jobs, add) {
  let left = jobs;
  const lane = async () => {
    while (left-- > 0) await add();
  };
  await Promise.all(Array.from({ length: lanes }, lane));
}

function countdown() {
  const { promise, resolve } = Promise.withResolvers();
  let left = count;
  return { finished: promise, tick: () => --left === 0 && resolve() };
}

async function bullmq() {
  const { Queue, Worker } = require("bullmq");
  const connection = { host: "127.0.0.1", port: Number(address) };
  const name = `bench-${process.pid}`;
  const { finished, tick } = countdown();
  const queue = new Queue(name, { connection });
  const worker = new Worker(name, async () => {}, { connection, concurrency: width }).on("completed", tick);
  await Promise.all([queue.waitUntilReady(), worker.waitUntilReady()]);
  const start = performance.now();
  await Promise.all([produce(width, count, () => queue.add("job", data)), finished]);
  return performance.now() - start;
}

async function graphile() {
  const { run, makeWorkerUtils, Logger } = require("graphile-worker");
  const options = { connectionString: address, logger: new Logger(() => () => {}) };
  const utils = await makeWorkerUtils(options);
  await utils.migrate();
  const { finished, tick } = countdown();
  const worker = { concurrentJobs: width, localQueue: { size: batch }, completeJobBatchDelay: 0, failJobBatchDelay: 0 };
  const runner = await run({ ...options, taskList: { job() {} }, preset: { worker } });
  runner.events.on("job:complete", tick);
  const start = performance.now();
  const jobs = Array.from({ length: batch }, () => ({ identifier: "job", payload: data }));
  await Promise.all([produce(2, count / batch, () => utils.addJobs(jobs)), finished]);
  return performance.now() - start;
}

console.log(await { bullmq, graphile }[peer]());
process.exit(0);
