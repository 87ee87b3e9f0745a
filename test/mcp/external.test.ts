import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { processesWith, startColibri } from "../support/colibri.ts";
import { onCleanup, scratch } from "../support/scratch.ts";
import { refusalOf, until } from "../support/until.ts";
import { openBridge, WRITE } from "./clients.ts";
import { notesServer } from "./notes.ts";

const PERMIT = 'permit (principal, action == Action::"tool", resource) when { resource.target like "mcp__notes__*" };';
const LOGIN = "made-up-login-0123456789";

async function startPermitted(settings = "", { top = "", generation } = {}) {
  const colibri = await startColibri({
    config: top + notesServer(`calls = true\n${settings}`, generation),
    files: { "policy/notes.cedar": PERMIT },
    env: { NOTES_LOGIN: LOGIN, OTHER_KEY: "not-for-servers" },
  });
  const use = (tool, text) => colibri.call("external.call", { server: "notes", tool, arguments: { text } });
  const isRunning = async () => (await colibri.call("external.servers")).servers[0].running;
  return { colibri, use, isRunning };
}

test.each(["first", "second"])("a server of the %s generation starts on demand and is called", async (generation) => {
  const { colibri, isRunning } = await startPermitted("", { generation });
  const { use } = await openBridge(colibri, { ...WRITE, COLIBRI_MCP_EXTERNAL_CALL: "1" });
  expect(await use("colibri_external_mcp_servers")).toEqual({
    servers: [{ name: "notes", calls: true, running: false }],
  });
  expect((await use("colibri_external_mcp_list_tools", { server: "notes" })).tools[0].name).toBe("add");
  expect(await isRunning()).toBe(true);
  expect((await colibri.cli("external-mcp", "tools", "notes")).stdout).toMatch(/^add +text\? +Acts on notes\.$/m);
  const call = { server: "notes", tool: "add", arguments: { text: "één" } };
  expect(await use("colibri_external_mcp_call_tool", call)).toEqual({ failed: false, text: "één\n" });
});

test("calls are off by default", async () => {
  const colibri = await startColibri({ config: notesServer(""), files: { "policy/notes.cedar": PERMIT } });
  expect(await colibri.cli("external-mcp", "call", "notes", "add")).toMatchObject({
    code: 5,
    stderr: expect.stringContaining("external_mcp.notes.calls"),
  });
  expect((await colibri.cli("external-mcp")).stdout).toMatch(/notes +off +no/);
  expect((await colibri.cli("external-mcp", "tools", "other")).code).toBe(4);
});

test("a call that claims to be read-only still needs an approval, for that call alone, and is recorded", async () => {
  const colibri = await startColibri({ config: notesServer() });
  const events = [];
  await (await colibri.connect()).subscribe({ events: ["external.called"] }, ({ payload }) => events.push(payload));
  const add = (text, ...more) => colibri.cli("external-mcp", "call", "notes", "add", JSON.stringify({ text }), ...more);
  const [, id] = /colibri approve (\w+)/.exec((await add("one")).stderr);
  await colibri.call("approval.decide", { id, decision: "approve" });
  expect(await add("one")).toMatchObject({ code: 0, stdout: "one\n\n" });

  const held = add("two", "--wait", "1m");
  const approval = await until(async () => (await colibri.call("approval.list")).approvals[0]);
  expect(approval.summary).toContain('"two"');
  await colibri.call("approval.decide", { id: approval.id, decision: "deny" });
  expect((await held).code).toBe(5);
  expect((await add("one")).code).toBe(5);

  expect(events).toEqual([{ server: "notes", tool: "add", asker: "operator", failed: false }]);
  const { decisions } = await colibri.call("decision.list", { decision: "allow" });
  expect(decisions).toMatchObject([{ tool: "external_mcp", summary: expect.stringContaining('"one"') }]);
});

test("a server has only the files, variables and hosts that its settings name", async () => {
  const [open, closed] = [scratch(), scratch({ planted: "private" })];
  const [near, far] = [0, 1].map(() =>
    Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("reached") }),
  );
  onCleanup(() => Promise.all([near.stop(true), far.stop(true)]));
  const settings = `writable = ["${open}"]\nsecrets = ["NOTES_LOGIN"]\nallow_hosts = ["127.0.0.1:${near.port}"]`;
  const { colibri, use } = await startPermitted(settings);
  for (const path of [join(closed, "planted"), join(colibri.home, "config.toml")]) {
    expect(await use("read", path)).toMatchObject({ failed: true, text: expect.stringContaining("ENOENT") });
  }
  await Promise.all([open, closed].map((directory) => use("write", join(directory, "new"))));
  expect([open, closed].map((directory) => existsSync(join(directory, "new")))).toEqual([true, false]);
  const { text } = await use("env");
  expect(JSON.parse(text).NOTES_LOGIN).toBe("[secret]");
  expect(text).not.toMatch(/OTHER_KEY|COLIBRI_/);
  expect((await use("fetch", near.url.href)).text).toBe("reached");
  expect((await use("fetch", far.url.href)).text).toContain("allow_hosts");
  await colibri.configure(notesServer());
  expect((await use("fetch", near.url.href)).text).toBe("no answer");
});

test.each([
  ["it is idle", 'idle = "2s"', "", () => {}],
  ["it is taken out of the config", "", "", (colibri) => colibri.configure("")],
  ["the daemon stops", "", "", (colibri) => colibri.kill("SIGTERM")],
  ["the daemon is killed", "", "", (colibri) => colibri.kill()],
  ["the daemon stops, with no sandbox", "", 'sandbox = "none"', (colibri) => colibri.kill("SIGTERM")],
])("a server's whole tree ends when %s", async (_, settings, top, end) => {
  const { colibri, use } = await startPermitted(settings, { top });
  const mark = crypto.randomUUID();
  await use("linger", mark);
  await until(() => processesWith(mark).length === 1);
  await end(colibri);
  await until(() => processesWith(mark).length === 0);
  expect(processesWith(mark)).toBeEmpty();
});

test("a server that crashes or hangs says why, and starts again with its files kept", async () => {
  const { colibri, use, isRunning } = await startPermitted('secrets = ["NOTES_LOGIN"]\ntimeout = "5s"');
  await use("add", "one");
  expect((await refusalOf(use("crash"))).message).toEndWith("out of ink, with [secret]");
  expect((await refusalOf(use("hang"))).code).toBe("TIMEOUT");
  expect(await isRunning()).toBe(false);
  expect((await use("add", "two")).text).toBe("one\ntwo\n");
  await colibri.configure('[external_mcp.notes]\ncommand = ["no-such-server"]');
  expect((await refusalOf(colibri.call("external.tools", { server: "notes" }))).message).toContain("not on PATH");
});
