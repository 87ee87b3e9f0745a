import { expect, test } from "bun:test";
import { join } from "node:path";
import { BLOCKED, PROGRAMS, startWith } from "../../harnesses/programs.ts";
import { startColibri, WAIT_FOR_RELEASE } from "../../support/colibri.ts";
import { makeRepo } from "../../support/repo.ts";
import { scratch } from "../../support/scratch.ts";
import { refusalOf, until } from "../../support/until.ts";
import { closing } from "../../work/morning.ts";
import { Herdr } from "./server.ts";

const guests = async (colibri) => (await colibri.call("snapshot")).panes.filter(({ terminal }) => terminal);
const seen = (colibri, fields) =>
  until(async () => (await guests(colibri)).find((pane) => Bun.deepMatch(fields, pane)), JSON.stringify(fields));
const connected = (colibri) => until(async () => (await colibri.call("snapshot")).herdr.connected);
const mirrorsIn = async (herdr) => (await herdr.snapshot()).panes.filter(({ agent }) => agent === "colibri");

test("an agent that herdr detects is listed, read and answered, and its shell never is", async () => {
  const colibri = await startColibri();
  const herdr = await new Herdr(colibri).start();
  const cwd = join(scratch({ "shop/file": "" }), "shop");
  const pane = await herdr.run("HERDR_AGENT=pi sed 's/^/heard: /'", { cwd });
  const { id } = await seen(colibri, { id: `herdr:${pane.id}`, title: "pi in shop", state: "idle" });

  await colibri.cli("pane", "send", id, "Working...");
  await seen(colibri, { state: "working" });
  expect((await colibri.cli("pane", "read", id)).stdout).toContain("heard: Working...");
  await herdr.ask("pane.report_agent", { pane_id: pane.id, source: "custom:test", agent: "pi", state: "blocked" });
  await seen(colibri, { state: "blocked", needsAttention: true });

  await colibri.cli("pane", "send", id, "--key", "ctrl+c");
  await pane.shows(/[$#]\s*$/);
  expect((await refusalOf(colibri.call("pane.send", { id, text: "echo typed" }))).code).toBe("NOT_FOUND");
  await until(async () => (await guests(colibri)).length === 0);
  expect(await pane.screen()).not.toContain("typed");
  expect(colibri.daemonLog()).not.toContain('"error"');
});

test("a task has one pane, with its transcript and state, across restarts of the daemon and of herdr", async () => {
  const colibri = await startColibri({ config: "[herdr]\nopen_panes = true" });
  const herdr = await new Herdr(colibri).start();
  await connected(colibri);
  const steps = ["say: Reading the code", `run: ${WAIT_FOR_RELEASE}`, "run: curl https://supplier.example.com"];
  const task = await colibri.script(steps, { title: "Import $(prices)" });
  const mirror = async () => herdr.pane((await until(async () => (await mirrorsIn(herdr))[0])).pane_id);
  const tabs = async () => (await herdr.snapshot()).tabs.filter(({ label }) => label === `${task.id} Import $(prices)`);
  const first = await mirror();
  await first.shows("Reading the code");
  await first.is({ agent_status: "working" });
  expect(await guests(colibri)).toEqual([]);

  await colibri.restart();
  await connected(colibri);
  expect((await colibri.json("pane", "open", task.id)).paneId).toBe(first.id);

  await herdr.stop();
  await herdr.start();
  const second = await mirror();
  await second.shows("Reading the code");
  await colibri.release(task);
  await second.is({ agent_status: "blocked" });
  expect(await tabs()).toHaveLength(1);

  const [approval] = (await colibri.call("approval.list")).approvals;
  await colibri.call("approval.decide", { id: approval.id, decision: "deny" });
  await until(async () => (await tabs()).length === 0);
});

test("herdr's sockets are in no sandbox, even inside a directory that is mounted", async () => {
  const shared = scratch({ "settings.txt": "shown\n" });
  const config = `[repos.shop]\npath = "${makeRepo()}"\nmounts = ["${shared}"]`;
  const colibri = await startColibri({ config, env: { HERDR_SOCKET_PATH: join(shared, "mine.sock") } });
  await new Herdr(colibri).start();
  await connected(colibri);
  const look = `cat ${shared}/settings.txt; for file in ${shared}/*; do [ -S $file ] && echo $file; done; env | grep HERDR; true`;
  expect((await colibri.shell(look, { repo: "shop" })).output).toBe("shown\n");
});

const LEAVE = { pi: "/quit", claude: "/exit", codex: "/quit" };

test.each(Object.keys(LEAVE))(
  "attach opens %s in a pane, gated and metered, and herdr sees the agent",
  async (harness) => {
    const { shell } = PROGRAMS[harness];
    const script = [shell("echo marker-$((6 * 7)) | tee first"), shell(WAIT_FOR_RELEASE)];
    const thinking = Promise.withResolvers();
    const byHand = [
      thinking.promise,
      shell("echo ${HERDR_SOCKET_PATH:-hidden} > second"),
      { text: "Both were tried." },
    ];
    const { colibri, model, lastSent } = await startWith(harness, (body) => {
      if (!body.tools?.length) return { text: "A title" };
      return script.shift() ?? ((JSON.stringify(body).includes("Try these two") && byHand.shift()) || closing());
    });
    const herdr = await new Herdr(colibri).start();
    const repo = makeRepo();
    const task = await colibri.intake({ title: "Count the sheep", repo, verify: "grep hidden second" });
    await colibri.blocked(task);

    const pane = await herdr.run(`colibri attach ${task.id}`);
    if (harness === "codex") await pane.shows("Open restricted").then(() => pane.press("enter"));
    await pane.shows(/marker-42|tee first|[Rr]an \d|Interrupted|released/);
    const say = async (text) => {
      await pane.paste(text);
      await pane.shows(text);
      await pane.press("enter");
    };
    await say("Try these two");
    await pane.is({ agent: harness });
    thinking.resolve(shell(BLOCKED));
    await pane.shows("Both were tried.");
    await say(LEAVE[harness]);
    await pane.hasNoAgent();

    const ended = await colibri.finished(task);
    expect(ended).toMatchObject({ ready: true, changes: { paths: ["first", "second"] } });
    expect(ended.costUsd).toBeCloseTo(model.requests.length * 0.0045, 6);
    for (const words of ["Count the sheep", "Try these two"]) expect(lastSent()).toContain(words);
    const { decisions } = await colibri.call("decision.list", { taskId: task.id });
    expect(decisions.map(({ decision }) => decision)).toContain("block");
  },
);
