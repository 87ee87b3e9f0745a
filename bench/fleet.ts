// Colibri's own memory and CPU for each of 200 live attempts, and how the daemon answers meanwhile.
import { readFileSync } from "node:fs";
import { familyOf, listProcesses } from "../src/ground/host/processes.ts";
import { chatModel, withAgent } from "../test/support/chat-model.ts";
import { startColibri } from "../test/support/colibri.ts";
import { until } from "../test/support/until.ts";
import { bench, inTurns, pssOf, report, timed } from "./support/measure.ts";

const ATTEMPTS = 200;
const QUIET_MS = 20_000;

const argvOf = (pid: number): string[] => readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0");
const cpuMsOf = (pids: number[]): number =>
  pids.reduce((sum, pid) => sum + Number.parseInt(readFileSync(`/proc/${pid}/schedstat`, "utf8"), 10) / 1e6, 0);

await bench(async () => {
  const colibri = await startColibri(
    withAgent(chatModel([{ text: "ok" }]), "test", { top: `max_running = ${ATTEMPTS}` }),
  );
  const allAsleep = async (): Promise<boolean> => {
    const { panes } = await colibri.call("snapshot");
    return panes.filter(({ tool }) => tool?.includes("sleep")).length === ATTEMPTS;
  };
  const started = await timed(async () => {
    await Promise.all(
      Array.from({ length: ATTEMPTS }, () => colibri.script(["model: hi", "run: sleep 600"], { agent: "coder" })),
    );
    await until(async () => (await Bun.sleep(250)) ?? allAsleep(), "every agent", 300_000);
  });
  report(`Starting ${ATTEMPTS} agents, each to its first model and tool call`, started / 1000, "s");

  await Bun.sleep(QUIET_MS);
  const all = listProcesses();
  const family = colibri.runners().flatMap((runner) => familyOf(runner, all).map(({ pid }) => pid));
  const own = [
    colibri.daemon.pid,
    ...family.filter((pid) => argvOf(pid)[0]?.endsWith("bwrap") || ["runner", "relay"].includes(argvOf(pid)[1] ?? "")),
  ];
  report("Memory for each: runner, bubblewrap, relay, a share of the daemon", pssOf(own) / ATTEMPTS, "MiB");
  const before = cpuMsOf(own);
  await Bun.sleep(QUIET_MS);
  report("CPU of all those while the agents wait", ((cpuMsOf(own) - before) / QUIET_MS) * 100, "% of a core");
  const calls = await inTurns(50, {
    status: () => timed(() => colibri.call("status")),
    snapshot: () => timed(() => colibri.call("snapshot")),
  });
  for (const [name, ms] of Object.entries(calls)) report(name, ms, "ms");
});
