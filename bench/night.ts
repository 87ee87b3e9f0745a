// A night of faults in a few minutes: real harnesses on a stand-in provider that keeps its own bill.
// Usage: scripts/bun bench/night.ts [AGENTS] [SEED]
import { copyFileSync, mkdtempSync, rmSync, statfsSync } from "node:fs";
import { loadavg } from "node:os";
import { dirname, join } from "node:path";
import { signalAll } from "../src/ground/host/processes.ts";
import { PROGRAMS } from "../test/harnesses/programs.ts";
import { billedReply, billedResponse } from "../test/support/billing-provider.ts";
import { chatModel, KEY } from "../test/support/chat-model.ts";
import { COLIBRI, Colibri } from "../test/support/colibri.ts";
import { makeRepo } from "../test/support/repo.ts";
import { onCleanup, scratch } from "../test/support/scratch.ts";
import { until } from "../test/support/until.ts";
import { serverSentEvent } from "../test/support/wire-formats.ts";
import { bench, report } from "./support/measure.ts";

const [AGENTS = 20, SEED = 1] = process.argv.slice(2).map(Number);
const HARNESSES = ["pi", "claude", "codex"];
const STEPS = 12;
const DISK = "/mnt";

// All scratch files go on a disk of their own, which can be filled without harm to the machine.
if (process.env.TMPDIR !== DISK) {
  const disk = ["bwrap", "--dev-bind", "/", "/", "--size", `${3 * 2 ** 30}`, "--tmpfs", DISK, "--die-with-parent"];
  const inside = Bun.spawnSync([...disk, ...process.argv], {
    env: { ...process.env, TMPDIR: DISK },
    stdio: ["inherit", "inherit", "inherit"],
  });
  process.exit(inside.exitCode);
}

const account = { bill: 0 };
const met = new Map<string, number>();
const meet = (fault: string): void => void met.set(fault, (met.get(fault) ?? 0) + 1);
/** By task, how much of its conversation is in the provider's cache. */
const cache = new Map<string, number>();
const lasts = { overload: 0, quota: 0 };
let replies = 0;

function answer(body) {
  const text = JSON.stringify(body);
  const [, task = "", harness = "pi"] = /Night task (\d+) for (\w+)/.exec(text) ?? [];
  const overload = body.input
    ? { type: "response.failed", response: { error: { code: "server_is_overloaded", message: "Overloaded" } } }
    : { type: "error", error: { type: "overloaded_error", message: "Overloaded" } };
  if (Date.now() < lasts.quota) {
    meet("a spent usage window");
    return { status: 429, error: `Try again in ${Math.ceil((lasts.quota - Date.now()) / 1000)}s` };
  }
  if (Date.now() < lasts.overload) {
    meet("an overload after the 200");
    return new Response(serverSentEvent(overload), { headers: { "content-type": "text/event-stream" } });
  }
  const luck = Number(Bun.hash(`${SEED} ${++replies}`) % 100n);
  const step = async (sent: number) => {
    await Bun.sleep(150);
    if (sent < 400 || luck >= 8) return undefined;
    meet(luck < 4 ? "an overload in mid-stream" : "a cut reply");
    return luck < 4 ? overload : "cut";
  };
  const done = text.match(/"type":"(tool_result|function_call_output)"/g)?.length ?? 0;
  const tool = done < STEPS && PROGRAMS[harness].shell(`echo ${done} >> notes-${task}.txt; seq 1500`);
  const cached = Math.min(0.98, (cache.get(task) ?? 0) / text.length);
  cache.set(task, text.length);
  return (body.input ? billedResponse : billedReply)(account, body, { cached, output: 800, tool, step });
}

/** Installs the program in a new directory, as a package manager does each version. */
function install(colibri: Colibri): string {
  const program = join(mkdtempSync("/var/tmp/colibri-"), "colibri");
  onCleanup(() => rmSync(dirname(program), { recursive: true, force: true }));
  copyFileSync(COLIBRI, program);
  colibri.wrapper = ["sh", "-c", 'exec "$0" daemon', program];
  return program;
}

function configFor(url: string): string {
  const agent = (harness: string): string => `[agents.${harness}]
    harness = "${harness}"
    command = ${JSON.stringify(PROGRAMS[harness].command)}
    provider = "${harness === "codex" ? "openai-responses" : "anthropic-messages"}"
    model = "claude-sonnet-4-6"`;
  const provider = (api: string): string => `[providers.${api}]
    api = "${api}"
    base_url = "${url}"
    api_key_env = "LOCAL_KEY"`;
  const top = `max_running = ${AGENTS}\nlimits.min_free_disk = "200MB"\nbudget.daily_usd = 100`;
  return [top, ...["anthropic-messages", "openai-responses"].map(provider), ...HARNESSES.map(agent)].join("\n");
}

await bench(async () => {
  const began = performance.now();
  const colibri = new Colibri({ config: configFor(chatModel(answer).url), env: { LOCAL_KEY: KEY } });
  const first = install(colibri);
  await colibri.start();
  const repo = makeRepo();
  const tasks = [];
  for (let no = 0; no < AGENTS; no++) {
    const agent = HARNESSES[no % HARNESSES.length];
    const title = `Night task ${no} for ${agent}`;
    tasks.push(await colibri.intake({ title, agent, repo, verify: `test -s notes-${no}.txt`, maxAttempts: 1 }));
  }
  const kill = (pids: number[]): void =>
    signalAll(
      pids.map((pid) => ({ pid })),
      "SIGKILL",
    );
  const faults = {
    async "an overload for 5 s"() {
      lasts.overload = Date.now() + 5000;
    },
    async "a full disk for 10 s"() {
      const filler = join(scratch(), "filler");
      const { bavail, bsize } = statfsSync(DISK);
      // Whatever the agents free meanwhile is taken too.
      const fill = `fallocate -l ${bavail * bsize - 2 ** 26} "$0"; while :; do cat /dev/zero >> "$0"; sleep 0.1; done`;
      await Bun.spawn(["timeout", "10", "sh", "-c", fill, filler], { stderr: "ignore" }).exited;
      rmSync(filler);
    },
    async "a third of the runners killed"() {
      kill(colibri.runners().filter((_, index) => index % 3 === 0));
    },
    async "an upgrade"() {
      install(colibri);
      rmSync(dirname(first), { recursive: true });
      await colibri.kill("SIGTERM");
      await colibri.start();
    },
    async "a usage window for 35 s"() {
      lasts.quota = Date.now() + 35_000;
    },
    async "a reboot"() {
      await colibri.kill();
      kill(colibri.runners());
      await colibri.start();
    },
  };
  for (const [name, strike] of Object.entries(faults)) {
    const next = replies + AGENTS * 1.7;
    await until(() => replies >= next, `the calls before ${name}`, 300_000);
    console.log(`${name}, with ${(await colibri.call("status")).sessions} attempts live`);
    await strike();
  }

  const ended = [];
  for (const { id } of tasks) ended.push((await colibri.call("task.wait", { id, timeoutMs: 300_000 })).task);
  // Each task has one try, so one that loses it fails.
  const failed = ended.filter(({ status }) => status !== "done");
  for (const { title, status, reason, detail } of failed) console.log(`${title}: ${status} (${reason}) ${detail}`);
  const { total } = await colibri.call("cost.report");
  for (const [fault, count] of met) console.log(`Calls that met ${fault}: ${count}`);
  console.log(`Tasks done on their one try: ${AGENTS - failed.length} of ${AGENTS}`);
  console.log(`Calls booked: ${total.calls}, of which estimated: ${total.estimatedCalls}`);
  report("The provider's bill", account.bill, "USD");
  report("Booked", total.costUsd, "USD");
  report("Difference", (100 * (total.costUsd - account.bill)) / account.bill, "%");
  report(`Time, at a load of ${loadavg()[1]?.toFixed(1)}`, (performance.now() - began) / 1000, "s");
});
