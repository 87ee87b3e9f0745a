import { expect, test } from "bun:test";
import { join } from "node:path";
import { startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { refusalOf, until } from "../support/until.ts";
import { herdrFor, StandIn } from "./stand-in.ts";

const guests = async (colibri) => (await colibri.call("snapshot")).panes.filter(({ terminal }) => terminal);
const seen = (colibri, wanted) =>
  until(async () => {
    const panes = await guests(colibri);
    return (
      panes.length === wanted.length && wanted.every((fields, index) => Bun.deepMatch(fields, panes[index])) && panes
    );
  }, JSON.stringify(wanted));
const connected = (colibri) => until(async () => (await colibri.call("snapshot")).herdr.connected);
const mirrorsIn = (herdr) => herdr.panes.filter(({ agent }) => agent === "colibri");

test("agents appear when herdr starts, follow its statuses, and come back after it restarts", async () => {
  const colibri = await startColibri();
  expect((await colibri.call("snapshot")).herdr).toEqual({ connected: false });
  const events = [];
  await (await colibri.connect()).subscribe({}, (event) => events.push(event));

  const herdr = herdrFor(colibri);
  herdr.addPane();
  const claude = herdr.addPane({ agent: "claude", agent_status: "working", cwd: "/srv/shop" });
  await herdr.start();
  await seen(colibri, [{ id: "herdr:w1:p2", title: "claude in shop", state: "working", needsAttention: false }]);

  const pi = herdr.addPane({ agent: "pi", name: "reviewer", agent_status: "idle" });
  await until(async () => (await guests(colibri)).length === 2);
  herdr.setStatus(pi, "blocked");
  await seen(colibri, [{ title: "reviewer", state: "blocked", needsAttention: true }, { agent: "claude" }]);
  expect((await colibri.cli("snapshot")).stdout).toMatch(/herdr:w1:p3 +! blocked +pi/);
  herdr.removePane(claude);
  await seen(colibri, [{ title: "reviewer" }]);
  await until(() => events.some(({ event, payload }) => event === "pane.removed" && payload.id === "herdr:w1:p2"));

  await herdr.stop();
  await seen(colibri, []);
  const again = herdrFor(colibri);
  again.addPane({ agent: "codex", agent_status: "done" });
  await again.start();
  await seen(colibri, [{ agent: "codex", state: "done" }]);
  expect(colibri.daemonLog()).not.toContain('"error"');
});

test("the operator reads and answers an agent, and nothing is typed into a shell", async () => {
  const colibri = await startColibri();
  const herdr = herdrFor(colibri);
  const agent = herdr.addPane({ agent: "claude", agent_status: "blocked", screen: "Proceed? \x1b[2J" });
  const shell = herdr.addPane();
  await herdr.start();
  const [{ id }] = await seen(colibri, [{ state: "blocked" }]);

  expect((await colibri.cli("pane", "read", id)).stdout).toBe("Proceed? \\e[2J\n");
  expect((await colibri.cli("session", id)).stderr).toContain(`colibri pane read ${id}`);
  await colibri.cli("pane", "send", id, "Yes,", "go");
  await colibri.cli("pane", "send", id, "--key", "esc");
  expect((await refusalOf(colibri.call("pane.send", { id, text: "one\ntwo" }))).message).toContain("one line");
  const writer = await colibri.connect();
  await writer.call("connection.narrow", { scopes: ["read", "write"] });
  for (const method of ["pane.read", "pane.send"])
    expect((await refusalOf(writer.call(method, { id }))).code).toBe("FORBIDDEN");

  // The agent leaves, and herdr has yet to notice.
  agent.hasLeft = true;
  for (const other of [id, `herdr:${shell.pane_id}`]) {
    expect((await refusalOf(colibri.call("pane.send", { id: other, text: "hello" }))).code).toBe("NOT_FOUND");
  }
  expect([agent.typed, shell.typed]).toEqual([["Yes, go", "<enter>", "<esc>"], []]);
});

test("each task gets one pane, with its transcript and state, across a restart of the daemon", async () => {
  const colibri = await startColibri({ config: "[herdr]\nopen_panes = true" });
  const herdr = await herdrFor(colibri).start();
  await connected(colibri);
  const steps = ["say: Reading the code", `run: ${WAIT_FOR_RELEASE}`, "run: curl https://supplier.example.com"];
  const task = await colibri.script(steps, { title: "Import $(prices)" });
  const pane = await until(() => mirrorsIn(herdr).find(({ screen }) => screen.includes("  Reading the code")));
  expect(pane).toMatchObject({ agent_status: "working", tab_label: `${task.id} Import $(prices)` });
  expect(await guests(colibri)).toEqual([]);

  await colibri.restart();
  await colibri.release(task);
  await until(() => pane.agent_status === "blocked");
  expect(pane.message).toBe("approval");
  expect((await colibri.json("pane", "open", task.id)).paneId).toBe(pane.pane_id);
  expect(herdr.requests.filter(({ method }) => method === "layout.apply")).toHaveLength(1);

  const [approval] = (await colibri.call("approval.list")).approvals;
  await colibri.call("approval.decide", { id: approval.id, decision: "deny" });
  await until(() => mirrorsIn(herdr).length === 0);
  expect((await colibri.cli("pane", "open", task.id)).stderr).toContain("is done");
});

test("by default a task gets a pane only when asked", async () => {
  const colibri = await startColibri();
  const task = await colibri.script([`run: ${WAIT_FOR_RELEASE}`]);
  await colibri.blocked(task);
  expect((await colibri.cli("pane", "open", task.id)).stderr).toContain("It is not running");
  const herdr = await herdrFor(colibri).start();
  await connected(colibri);
  expect(herdr.panes).toEqual([]);
  await colibri.cli("pane", "open", task.id);
  expect(mirrorsIn(herdr)).toMatchObject([{ agent_status: "working" }]);
  await colibri.configure("[herdr]\nenabled = false");
  expect((await colibri.cli("pane", "open", task.id)).stderr).toContain("turned off");
});

test("a herdr that hangs holds no task up, is reported, and is taken up again", async () => {
  const colibri = await startColibri({ config: "[herdr]\nopen_panes = true" });
  const herdr = herdrFor(colibri);
  herdr.addPane({ agent: "pi" });
  herdr.hangs.add("session.snapshot");
  await herdr.start();
  expect((await colibri.shell("echo fine")).status).toBe("done");
  await until(async () => (await colibri.call("snapshot")).herdr.problem);
  expect((await colibri.cli("snapshot")).stderr).toContain("herdr did not answer");
  herdr.hangs.clear();
  await seen(colibri, [{ agent: "pi" }]);
});

test("herdr's socket is in no sandbox, even inside a directory that is mounted", async () => {
  const shared = scratch({ "settings.txt": "shown\n" });
  const socket = join(shared, "herdr/herdr.sock");
  await new StandIn(socket).start();
  const config = `[repos.shop]\npath = "${makeRepo()}"\nmounts = ["${shared}"]`;
  const colibri = await startColibri({ config, env: { HERDR_SOCKET_PATH: socket, HERDR_PANE_ID: "w1:p1" } });
  await connected(colibri);
  const look = `cat ${shared}/settings.txt; find ${shared} -type s; env | grep HERDR; true`;
  expect((await colibri.shell(look, { repo: "shop" })).output).toBe("shown\n");
});
