import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { chatModel, withAgent } from "../support/chat-model.ts";
import { processesWith, startColibri } from "../support/colibri.ts";
import { until } from "../support/until.ts";

const CALL_USD = 0.0045;
const STEPS = 3;

function seeded(seed) {
  let count = 0;
  return () => Bun.hash.xxHash32(String(count++), seed) / 2 ** 32;
}

/** Each step holds a lock that a second copy of the task would fail to take. */
function jobFor(name, nap, asCommand) {
  if (asCommand) return { title: name, key: name, command: ["sh", "-c", `echo ran >> runs; sleep ${nap}`] };
  const steps = Array.from({ length: STEPS }, (_, step) => [
    `model: ${name}`,
    `run: flock -n lock sleep ${nap} || echo ${step} >> twice; echo ${step} >> steps`,
  ]);
  return { title: name, key: name, agent: "coder", description: steps.flat().join("\n") };
}

function faultsOf(task, workspace, calls, lostRunner) {
  const read = (name) => (existsSync(join(workspace, name)) ? readFileSync(join(workspace, name), "utf8") : "");
  if (task.command) {
    const lost = lostRunner && task.reason === "lost";
    return [
      !lost && task.status !== "done" && "did not finish",
      !(read("runs") === "ran\n" || (lost && read("runs") === "")) && "did not run just once",
    ];
  }
  const owed = calls * CALL_USD;
  return [
    task.status !== "done" && `ended ${task.status}: ${task.detail}`,
    read("twice") !== "" && "ran twice at once",
    new Set(read("steps").trim().split("\n")).size !== STEPS && "lost a step",
    !lostRunner && (task.attempts !== 1 || calls !== STEPS) && "was repeated, though its runner lived",
    // A call that was in flight when its runner died is booked at an estimate, which may only be too high.
    (task.costUsd < owed - 1e-9 || (!lostRunner && task.costUsd > owed + 1e-9)) &&
      `cost ${task.costUsd}, and used ${owed}`,
  ];
}

/** Keeps `live` attempts running while it kills the daemon, and sometimes a runner, at seeded moments. Gives what went wrong. */
export async function crashRepeatedly({ seed, live, kills }) {
  const random = seeded(seed);
  const model = chatModel([{ text: "ok" }]);
  const colibri = await startColibri(
    withAgent(model, "test", { top: `max_running = ${live}\nbudget.daily_usd = 100000` }),
  );
  const nap = `2.0${seed}${process.pid}`;
  const acknowledged = new Map();
  const lostRunner = new Set();
  let submitted = 0;
  let mostLive = 0;

  const submit = async () => {
    const name = `job-${submitted++}`;
    const reply = await colibri.call("task.intake", jobFor(name, nap, random() < 0.2)).catch(() => undefined);
    if (reply) acknowledged.set(reply.task.id, name);
  };
  await Promise.all(Array.from({ length: live }, submit));
  for (let kill = 0; kill < kills; kill++) {
    const { sessions, tasks } = await colibri.call("status");
    mostLive = Math.max(mostLive, sessions);
    const inFlight = Array.from({ length: Math.max(0, live + 2 - sessions - tasks.queued) }, submit);
    await Bun.sleep(random() ** 2 * 800);
    const runners = colibri.runners();
    const victim = random() < 0.3 && runners[Math.floor(random() * runners.length)];
    await Promise.try(() => {
      if (!victim) return;
      lostRunner.add(readFileSync(`/proc/${victim}/cmdline`, "utf8").split("\0")[2].split(".")[0]);
      process.kill(victim, "SIGKILL");
    }).catch(() => {});
    await colibri.kill();
    await Promise.all(inFlight);
    await colibri.start();
  }

  const settled = async () => {
    const { tasks } = await colibri.call("status");
    return tasks.queued + tasks.claimed + tasks.started + tasks.waiting === 0;
  };
  await until(settled, "every task to finish", 180_000);
  await until(() => colibri.runners().length + processesWith(nap).length === 0, "every process to end");

  const calls = Object.groupBy(model.requests, ({ body }) => body.messages[0].content);
  const faults = [];
  for (const [id, name] of acknowledged) {
    const task = await colibri.task(id);
    const found = faultsOf(task, colibri.workspaceOf(task), calls[name]?.length ?? 0, lostRunner.has(id));
    faults.push(
      ...found
        .filter(Boolean)
        .map((fault) => `${id} ${fault}${lostRunner.has(id) ? ", its runner having been killed" : ""}`),
    );
  }
  const { intact, problem } = await colibri.call("audit.verify");
  return {
    faults: intact ? faults : [...faults, problem],
    tasks: acknowledged.size,
    runnersKilled: lostRunner.size,
    mostLive,
  };
}
