import { describe, expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { serveLines } from "../../src/ground/host/line-server.ts";
import { chatModel } from "../support/chat-model.ts";
import { COLIBRI, Colibri, ROOT, startColibri } from "../support/colibri.ts";
import { onCleanup, scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { GENERATIONS, openBridge, TEST_AGENT, WRITE } from "./clients.ts";

const named = (words) => words.split(/\s+/).map((word) => `colibri_${word}`);
const READS = named(`status snapshot list_tasks get_task task_log task_diff compare_candidates scoreboard agent_state
  session_summary report cost list_approvals list_schedules startup_checks search_skills read_skill recall external_mcp_servers external_mcp_list_tools`);
const WRITES = named(
  "create_task intake_task reply_task review_task choose_candidate reject_task cancel_task set_cost_mode schedule_job run_schedule remember forget improve",
);
const SPAWNS = named("spawn_agent stop_agent");
const ALL_OPEN = { ...WRITE, COLIBRI_MCP_SPAWN: "1", COLIBRI_MCP_EXTERNAL_CALL: "1" };

const combinations = [false, true].flatMap((write) =>
  [false, true].flatMap((spawn) =>
    [false, true].flatMap((external) =>
      ["", "/usr/bin/true", `/usr/bin/true, ${TEST_AGENT}`].map((allowlist) => ({ write, spawn, external, allowlist })),
    ),
  ),
);

describe.each(Object.keys(GENERATIONS))("a client of the %s generation", (generation) => {
  test("gets exactly what each combination of guards opens", async () => {
    const colibri = await startColibri();
    for (const { write, spawn, external, allowlist } of combinations) {
      const env = {
        COLIBRI_MCP_WRITE: write ? "1" : "true",
        COLIBRI_MCP_SPAWN: spawn ? "1" : "0",
        COLIBRI_MCP_EXTERNAL_CALL: external ? "1" : "",
        COLIBRI_MCP_SPAWN_ALLOWLIST: allowlist,
      };
      const { tools, refusal, client } = await openBridge(colibri, env, { generation });
      expect(tools.map(({ name }) => name)).toEqual([
        ...READS,
        ...(write ? WRITES : []),
        ...(spawn ? SPAWNS : []),
        ...(write && external ? named("external_mcp_call_tool") : []),
      ]);
      const title = JSON.stringify(env);
      await refusal("colibri_create_task", { title });
      await refusal("colibri_spawn_agent", { title, agent: "test" });
      const made = (await colibri.call("task.list")).tasks.filter((task) => task.title === title);
      expect(made.map(({ kind }) => kind)).toEqual([
        ...(spawn && allowlist.includes(TEST_AGENT) ? ["session"] : []),
        ...(write ? ["board"] : []),
      ]);
      await client.close();
    }
  });
});

test("annotations are complete, and only the unguarded tools claim to be read-only", async () => {
  const { tools } = await openBridge(new Colibri(), ALL_OPEN);
  for (const { name, annotations, outputSchema, description } of tools) {
    expect(Object.keys(annotations)).toHaveLength(4);
    expect(annotations.readOnlyHint).toBe(READS.includes(name));
    expect(outputSchema.type).toBe("object");
    expect(description).not.toBeEmpty();
  }
});

test("no tool takes a command, a check, a budget or a decision", async () => {
  const colibri = await startColibri();
  const { tools, refusal } = await openBridge(colibri, { ...ALL_OPEN, COLIBRI_MCP_SPAWN_ALLOWLIST: "/usr/bin/true" });
  expect(JSON.stringify(tools.map(({ inputSchema }) => inputSchema))).not.toMatch(
    /"(command|argv|verify|routine|budget\w*|maxAttempts|timeoutSeconds|decision|allowedPrograms)":/,
  );
  for (const extra of [{ command: ["true"] }, { verify: "true" }, { budgetUsd: 500 }]) {
    const [key] = Object.keys(extra);
    expect(await refusal("colibri_intake_task", { title: "A", ...extra })).toContain(key);
    expect(await refusal("colibri_schedule_job", { every: "1h", task: { title: "A", ...extra } })).toContain(key);
  }
  expect(await refusal("colibri_spawn_agent", { agent: "test", allowedPrograms: [TEST_AGENT] })).toContain(
    "allowedPrograms",
  );
  const script = { title: "run: true", agent: "test" };
  expect(await refusal("colibri_intake_task", script)).toContain("not a configured agent");
  expect(await refusal("colibri_schedule_job", { every: "1h", task: script })).toContain("not a configured agent");
  await colibri.call("schedule.create", { name: "own", every: "1h", task: { title: "A", command: ["true"] } });
  expect(await refusal("colibri_run_schedule", { name: "own" })).toContain("needs the admin scope");
  expect((await colibri.call("task.list")).tasks).toBeEmpty();
});

test.each([
  [{}, ["read"]],
  [WRITE, ["read", "write"]],
  [{ COLIBRI_MCP_SPAWN: "1" }, ["read", "spawn"]],
  [ALL_OPEN, ["read", "write", "spawn"]],
])("with %j, a connection first narrows itself to %j", async (env, scopes) => {
  const colibri = new Colibri();
  const seen = [];
  const listener = serveLines(colibri.socket, (peer) => ({
    receive(line) {
      const { id, method, params } = JSON.parse(line);
      seen.push([method, params]);
      peer.send(JSON.stringify({ type: "res", id, ok: true, payload: { checks: [] } }));
    },
    ended: () => peer.close(),
    closed() {},
  }));
  onCleanup(() => listener.stop(true));
  await (await openBridge(colibri, env)).use("colibri_startup_checks");
  expect(seen).toEqual([
    ["connection.narrow", { scopes }],
    ["system.check", {}],
  ]);
});

test("allowing one link or one script allows no other", async () => {
  const files = scratch({ "one.js": "", "two.js": "" });
  const [one, two, link] = ["one.js", "two.js", "colibri-test-agent"].map((name) => join(files, name));
  symlinkSync(COLIBRI, link);
  const commands = {
    one: [process.execPath, one],
    two: [process.execPath, two],
    link: [link],
    inline: ["sh", "-c", "true"],
  };
  const sections = Object.entries(commands).map(
    ([name, command]) => `[agents.${name}]\nharness = "test"\ncommand = ${JSON.stringify(command)}\n`,
  );
  const colibri = await startColibri({
    config: `${sections.join("")}[agents.backed]\nharness = "test"\nfallback = "two"`,
  });
  await colibri.call("dispatch.pause");
  const allowedBy = async (...programs) => {
    const env = { COLIBRI_MCP_SPAWN: "1", COLIBRI_MCP_SPAWN_ALLOWLIST: programs.join(",") };
    const { refusal } = await openBridge(colibri, env);
    const agents = [...Object.keys(commands), "backed", "test"];
    const refusals = await Promise.all(agents.map((agent) => refusal("colibri_spawn_agent", { agent })));
    for (const text of refusals.filter(Boolean)) expect(text).toContain("on the spawn allowlist");
    return agents.filter((_, index) => !refusals[index]);
  };
  expect(await allowedBy(one)).toEqual(["one"]);
  expect(await allowedBy(link)).toEqual(["link"]);
  expect(await allowedBy(TEST_AGENT)).toEqual(["test"]);
  expect(await allowedBy(TEST_AGENT, two)).toEqual(["two", "backed", "test"]);
  expect(await allowedBy(process.execPath, Bun.which("sh"), COLIBRI, join(ROOT, "dist/colibri-daemon"), files)).toEqual(
    [],
  );
  expect(await colibri.cli("mcp", { env: { COLIBRI_MCP_SPAWN_ALLOWLIST: "pi" } })).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining("absolute paths"),
  });
});

test("an agent is spawned with its provider and model, and stopped only under the allowlist", async () => {
  const config = `[providers.local]\napi = "openai-chat"\nbase_url = "${chatModel([]).url}"`;
  const colibri = await startColibri({ config });
  const open = (list) => openBridge(colibri, { COLIBRI_MCP_SPAWN: "1", COLIBRI_MCP_SPAWN_ALLOWLIST: list });
  const { use } = await open(TEST_AGENT);
  const prompt = "run: echo model=$COLIBRI_MODEL";
  const { task } = await use("colibri_spawn_agent", { agent: "test", provider: "local", model: "tiny", prompt });
  await until(async () => (await colibri.output(task.id)).includes("model=tiny"));
  expect(await (await open("")).refusal("colibri_stop_agent", { id: task.id })).toContain("FORBIDDEN");
  await use("colibri_stop_agent", { id: task.id });
  expect((await colibri.finished(task)).status).toBe("done");
});
