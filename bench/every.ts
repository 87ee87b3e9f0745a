// Times each method, command and MCP tool that can be repeated, on a thousand tasks and on a million, worst gap first.
// It ends by naming the methods that it left out. Usage: scripts/bun bench/every.ts [LARGE COUNT]
import { methods } from "../src/protocol/methods.ts";
import { openBridge } from "../test/mcp/clients.ts";
import { COLIBRI } from "../test/support/colibri.ts";
import { type Filled, filledLedger } from "./support/ledgers.ts";
import { bench, median, mustRun, report, timed } from "./support/measure.ts";

const LARGE = Number(process.argv[2] ?? 1_000_000);
const ROUNDS = 15;
/** A slow call is repeated only for this long. */
const PATIENCE_MS = 3000;

type Call = (method: string, params?: object) => Promise<Record<string, never>>;
type Subject = Filled & { times: Map<string, number[]> };

/** Each step makes its calls in order, and each call is timed under its method's name. */
const METHOD_STEPS: ((call: Call, on: Filled, round: number) => Promise<unknown>)[] = [
  ...[
    "status",
    "snapshot",
    "system.check",
    "config.reload",
    "task.list",
    "cost.report",
    "policy.get",
    "gate.replay",
    "decision.list",
    "approval.list",
    "grant.list",
    "routine.list",
    "schedule.list",
    "report.get",
    "inventory.get",
    "metrics.get",
    "memory.list",
    "skill.list",
    "token.list",
    "external.servers",
    "audit.verify",
    "retention.sweep",
  ].map((method) => (call: Call) => call(method)),
  ...["task.get", "task.wait", "task.log", "task.diff", "session.get"].map(
    (method) =>
      (call: Call, { id }: Filled) =>
        call(method, { id }),
  ),
  (call) => call("task.search", { query: "no such words" }),
  (call) => call("task.keyed", { prefix: "bench:" }),
  (call) => call("cost.setMode", { mode: "smart" }),
  (call) => call("skill.search", { query: "approve a call" }),
  (call) => call("schedule.preview", { cron: "0 3 * * *", timezone: "Europe/Paris", count: 10 }),
  (call, { id }) => call("budget.set", { id, budgetUsd: 5 }),
  async (call, _, round) => {
    const question = { tool: "bash", input: { command: `grep -rn name${round} src | head` }, workspace: "/workspace" };
    await call("gate.check", question);
    await call("gate.advise", question);
  },
  async (call) => {
    const { task } = await call("task.create", { title: "One", priority: 1 });
    const { lease } = await call("task.claim", { worker: "bench" });
    await call("task.transition", { id: task.id, lease: lease.token, status: "failed" });
    await call("task.retry", { id: task.id });
    const { ids } = await call("task.createMany", { tasks: Array(100).fill({ title: "Many", priority: 2 }) });
    await call("task.depend", { id: ids[1], on: [task.id] });
    await call("task.cancel", { id: task.id });
    const claimed = await call("task.claimMany", { worker: "bench", count: 100 });
    await call("task.transitionMany", {
      ids: claimed.tasks.map(({ id }) => id),
      lease: claimed.lease.token,
      status: "done",
    });
  },
  async (call, { repo, colibri }) => {
    await call("dispatch.pause");
    const { task } = await call("task.intake", { title: "One", repo });
    await call("task.reply", { id: task.id, text: "More" });
    const { tasks } = await call("task.plan", { tasks: Array(10).fill({ title: "Step", repo }) });
    const session = await call("agent.spawn", { agent: "coder" });
    await call("agent.stop", { id: session.task.id });
    for (const { id } of [task, ...tasks]) await colibri.call("task.cancel", { id });
    await call("dispatch.resume");
  },
  async (call) => {
    await call("schedule.create", {
      name: "nightly",
      cron: "0 3 * * *",
      task: { title: "Nightly", capabilities: ["none"] },
    });
    for (const verb of ["get", "pause", "resume", "run", "remove"]) await call(`schedule.${verb}`, { name: "nightly" });
  },
  async (call, _, round) => {
    const { id } = await call("memory.remember", {
      text: `The cache key is version ${round}`,
      scope: "global",
      sourceRef: "bench",
    });
    await call("memory.recall", { query: "cache key", scope: "global" });
    await call("memory.get", { id });
    await call("memory.improve", { action: "feedback", id, helped: true });
    await call("memory.settle");
    await call("memory.sparql", { query: "SELECT * WHERE { ?s ?p ?o } LIMIT 5" });
    await call("memory.forget", { id });
  },
  async (call, _, round) => {
    await call("token.create", { name: `bench-${round}`, scopes: ["read"] });
    await call("token.revoke", { token: `bench-${round}` });
  },
];

const COMMANDS = [
  ...[
    "status",
    "snapshot",
    "list-tasks",
    "list-tasks --status failed",
    "list-tasks --search invoice",
    "report",
    "cost",
    "cost --by task",
    "approvals",
    "grants",
    "decisions",
    "schedule list",
    "metrics",
    "doctor",
    "gc --dry-run",
    "skills list",
    "memory recall cache",
    "create-task --title One",
    "--help",
  ],
  ...["show", "logs", "diff", "session", "wait"].map((verb) => `${verb} ID`),
];

async function record({ times }: Subject, name: string, action: () => Promise<unknown>): Promise<void> {
  times.getOrInsert(name, []).push(await timed(action));
}

async function repeat(subjects: Subject[], step: (on: Subject, round: number) => Promise<unknown>): Promise<void> {
  const started = performance.now();
  for (let round = 0; round < ROUNDS && performance.now() - started < PATIENCE_MS; round++) {
    for (const on of subjects) await step(on, round);
  }
}

await bench(async () => {
  const subjects: Subject[] = [];
  for (const count of [1000, LARGE]) subjects.push({ ...(await filledLedger(count)), times: new Map() });

  for (const step of METHOD_STEPS) {
    await repeat(subjects, (on, round) => {
      const call: Call = async (method, params) => {
        let result = {};
        await record(on, method, async () => {
          result = await on.colibri.call(method, params);
        });
        return result;
      };
      return step(call, on, round);
    });
  }
  for (const line of COMMANDS) {
    await repeat(subjects, (on) =>
      record(on, `colibri ${line}`, () =>
        mustRun([COLIBRI, ...line.replace("ID", on.id).split(" ")], { env: on.colibri.env }),
      ),
    );
  }
  const bridges = new Map(await Promise.all(subjects.map(async (on) => [on, await openBridge(on.colibri)] as const)));
  for (const { name, inputSchema } of bridges.values().next().value.tools) {
    const needs: string[] = inputSchema.required ?? [];
    if (needs.some((field) => field !== "id" && field !== "query")) continue;
    const inputFor = ({ id }: Subject): object =>
      Object.fromEntries(needs.map((field) => [field, field === "id" ? id : "cache"]));
    await repeat(subjects, (on) => record(on, `MCP ${name}`, () => bridges.get(on).use(name, inputFor(on))));
  }
  await repeat(subjects, async (on) => {
    await on.colibri.kill("SIGTERM");
    await record(on, "Ready after start", async () => (await on.colibri.start()).call("status"));
  });

  const [small, large] = subjects.map(
    ({ times }) => new Map([...times].map(([name, values]) => [name, median(values)])),
  );
  const rows = [...(small ?? [])].map(([name, ms]) => ({ name, ms, large: large?.get(name) ?? 0 }));
  for (const row of rows.sort((a, b) => b.large / b.ms - a.large / a.ms)) {
    report(row.name, row.ms, `ms, and ${row.large.toPrecision(3)} ms with ${LARGE.toLocaleString("en")}`);
  }
  console.log(
    `Not timed here: ${Object.keys(methods)
      .filter((name) => !small?.has(name))
      .join(", ")}`,
  );
});
