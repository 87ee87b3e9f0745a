import { expect, test } from "bun:test";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort, startGateway } from "../gateway/gateway.ts";
import { pairNode } from "../nodes/node.ts";
import { askOnce } from "../support/asking.ts";
import { chatModel, withAgent } from "../support/chat-model.ts";
import { startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { onCleanup, scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { accessibilityFaults, newPage, openWeb, PHONE } from "./browser.ts";
import { heldWrite } from "./night.ts";

const button = (within, name) => within.getByRole("button", { name, exact: true });
const shows = (within, text) => within.getByText(text).first().waitFor();
const go = (page, path) => page.goto(new URL(`#/${path}`, page.url()).href);
const row = (page, text) => page.locator("main li", { hasText: text });
const told = (page, text) => shows(page.locator(".toast"), text);
const fails = (colibri, title, params) =>
  colibri.finished(colibri.script(["fail: No"], { title, maxAttempts: 1, ...params }));

/** Opens a form with a button, fills it in by label, and sends it. */
async function fillIn(page, opener, answers = {}) {
  await opener?.click();
  const form = page.getByRole("dialog");
  for (const [label, text] of Object.entries(answers)) await form.getByLabel(label, { exact: true }).fill(text);
  await form.locator("[type=submit]").click();
}

test("an action reaches only what was on the screen, and says what really came of it", async () => {
  const colibri = await startGateway();
  const repo = makeRepo();
  const inRepo = await fails(colibri, "In the repository", { repo });
  for (const title of ["One", "Two", "Three"]) await fails(colibri, title);
  const page = await openWeb(colibri);
  await go(page, "agents");
  await shows(page, "4 failures");

  // The second click comes as soon as the next row is under the pointer, as the second half of a double click does.
  await button(row(page, "Three"), "Dismiss").click({ trial: true });
  const second = await button(row(page, "Three"), "Dismiss").evaluate((first) => {
    const { x, y, width, height } = first.getBoundingClientRect();
    const click = (target) => target.dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 1 }));
    click(first);
    return new Promise((resolve) => {
      const watch = new MutationObserver(() => {
        const under = document.elementFromPoint(x + width / 2, y + height / 2);
        if (first.isConnected) return;
        watch.disconnect();
        click(under);
        resolve([under.textContent, under.closest("li").querySelector("a").textContent]);
      });
      watch.observe(document.body, { subtree: true, childList: true });
    });
  });
  expect(second).toEqual(["Dismiss", "Two"]);
  await button(row(page, "One"), "Dismiss").click();
  await told(page, "Dismissed “One”");
  const { panes } = await colibri.call("snapshot");
  expect(panes.filter((pane) => pane.needsAttention).map(({ title }) => title)).toEqual(["Two", "In the repository"]);

  await colibri.call("dispatch.pause", { repo });
  await shows(page, "2 failures, 1 pause");
  await button(row(page, "In the repository"), "Retry").click();
  await shows(page.locator(".toast .warning"), "It cannot go on yet");
  await fillIn(page, button(page.locator(".hold-up"), "Resume"));
  await colibri.reaches(inRepo, { attempts: 2 });

  const running = await colibri.script([`run: ${WAIT_FOR_RELEASE}`], { title: "Running" });
  await colibri.blocked(running);
  await go(page, `task/${running.id.slice(0, 6)}`);
  await button(page, "Reply").click();
  await page.getByLabel("Message").fill("Go on");
  await colibri.call("task.cancel", { id: running.id });
  await shows(page.locator(".page-head"), "cancelled");
  await fillIn(page);
  await shows(page.getByRole("dialog"), "is cancelled now, so this was refused");
  expect(await colibri.task(running.id)).toMatchObject({ status: "cancelled", attempts: 1 });
  await page.keyboard.press("Escape");

  expect((await colibri.finished(inRepo)).status).toBe("done");
  await fails(colibri, "Four");
  await go(page, "");
  await row(page, "Running").waitFor();
  await fillIn(page, button(page, "Clear"));
  await row(page, "Running").waitFor({ state: "detached" });
  expect(await page.locator("main .row-title a").allTextContents()).toEqual(["Two", "Four"]);
  await go(page, "agents");
  await fillIn(page, button(page, "Dismiss all"));
  await page.locator(".banner").waitFor({ state: "detached" });
  await go(page, "");
  await shows(page, "Nothing new");
  expect(page.faults).toEqual([]);
});

test("a daemon that hangs is shown, and nothing that is clicked meanwhile runs later", async () => {
  const colibri = await startColibri({ config: `[gateway]\nport = ${freePort()}` });
  const failed = await fails(colibri, "Broken");
  const page = await openWeb(colibri);
  await button(row(page, "Broken"), "Retry").waitFor();
  colibri.daemon.kill("SIGSTOP");
  onCleanup(() => colibri.daemon.kill("SIGCONT"));
  await button(row(page, "Broken"), "Retry").click();
  await shows(page, "The daemon is away");
  await told(page, "does not answer, so nothing was done");
  await fillIn(page, button(page, "New task"), { Title: "Never" });
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  colibri.daemon.kill("SIGCONT");
  await shows(page, "1 needs attention");
  expect((await colibri.call("task.list")).tasks).toMatchObject([{ id: failed.id, attempts: 1 }]);

  // No gateway is configured, as after `colibri init`.
  await colibri.kill();
  await shows(page, "The daemon is away");
  await colibri.start();
  await shows(page, "1 needs attention");
  await button(page, "New task").click();
  expect(await page.getByLabel("Title").inputValue()).toBe("Never");
  const repo = join(colibri.env.HOME, "shop");
  renameSync(makeRepo(), repo);
  await fillIn(page, undefined, { Repository: "~/shop" });
  await told(page, "Submitted");
  expect((await colibri.call("task.list")).tasks).toMatchObject([{ title: "Never", repo }, { attempts: 1 }]);

  const other = await page.context().newPage();
  await other.goto((await colibri.json("web", "--read-only")).url);
  await shows(other, "Read-only");
  for (const tab of [other, page]) await tab.reload();
  await shows(other, "Read-only");
  await button(page, "New task").waitFor();
});

test("the cap that blocks is raised in place, and cost shows the night, a day and every task", async () => {
  const setup = withAgent(chatModel([{ text: "ok" }]), "test", { rest: "[budget]\ndaily_usd = 0.004" });
  const colibri = await startGateway(setup);
  const held = await colibri.script(["model: one", "model: two", "write: a.txt a"], {
    agent: "coder",
    title: "Held",
    repo: makeRepo(),
  });
  await colibri.reaches(held, { status: "waiting", reason: "budget" });
  const page = await openWeb(colibri);
  await shows(page, "1 blocked agent, 1 spent cap");
  await fillIn(page, button(row(page, "Held"), "Raise budget"), { "Daily $": "0.001" });
  await shows(page.getByRole("dialog"), "The daily budget: $0.0045 of $0.0040 spent");
  await shows(page.getByRole("dialog"), "Give an amount above both");
  expect(await accessibilityFaults(page)).toEqual([]);
  await fillIn(page, undefined, { "Daily $": "$3" });
  expect((await colibri.finished(held)).status).toBe("done");
  await shows(page.locator(".standing"), "of $3.00");
  const file = join(colibri.home, "config.toml");
  writeFileSync(file, readFileSync(file, "utf8").replace("0.004", "7"));
  await shows(page.locator(".standing"), "of $7.00");

  await colibri.finished(colibri.script(["model: one"], { agent: "coder", title: "Cheap" }));
  const { to } = await colibri.call("cost.report");
  await go(page, "cost?tasks=1");
  const costliest = page.getByRole("region", { name: "Costliest tasks" });
  await button(costliest, "Show more than these 1").click();
  await shows(costliest, "Cheap");
  await shows(page.getByRole("region", { name: "Scoreboard" }), "coder");
  expect(await accessibilityFaults(page)).toEqual([]);
  await button(page, "Last night").click();
  await shows(page.locator(".page-head"), /18:00 to .* 09:00/);
  await page.getByLabel("Day", { exact: true }).fill("2020-02-02");
  await shows(page, "No model was called in this time");
  await page.getByLabel("Day", { exact: true }).fill(to);
  await costliest.getByRole("link", { name: "Held" }).click();
  await page.getByRole("heading", { name: "Held" }).waitFor();
  await page.goBack();
  await shows(costliest, "Cheap");
  expect(await page.getByLabel("Day", { exact: true }).inputValue()).toBe(to);
  expect(page.faults).toEqual([]);
});

test("schedules are added, changed and removed, and a failed run reads as one", async () => {
  const colibri = await startGateway();
  const page = await openWeb(colibri, { timezoneId: "Asia/Tokyo" });
  await go(page, "schedules");
  await fillIn(page, button(page, "New schedule"), { When: "0 3 * * *", Title: "Nightly", Name: "nightly" });
  await shows(row(page, "Nightly"), /next .* 03:00 Asia\/Tokyo/);
  await colibri.call("schedule.update", { name: "nightly", task: { title: "Exits", command: ["false"] } });
  await fillIn(page, button(row(page, "Exits"), "Change"), { When: "every 6h", Title: "Renamed" });
  await shows(row(page, "Renamed"), "every 6h");
  await fillIn(page, button(page, "Run now"));
  await shows(row(page, "Renamed").locator(".bad"), "(failed)");
  await fillIn(page, button(page, "Change"), { When: "tomorrow 9am" });
  await shows(row(page, "Renamed"), /next .* 09:00 Asia\/Tokyo/);
  await fillIn(page, button(page, "Remove"));
  await shows(page, "No schedules yet");
  expect(page.faults).toEqual([]);
});

test("a plan is submitted from a file, its graph fits, and the board keeps its place and all ready work", async () => {
  const colibri = await startGateway();
  const ready = await colibri.finished(
    colibri.script(["write: a.txt a"], { title: "Ready long ago", repo: makeRepo(), verify: "true" }),
  );
  expect(ready.ready).toBe(true);
  await Promise.all(
    Array.from({ length: 55 }, async (_, index) => {
      const { task } = await colibri.call("task.create", { title: `Chore ${index}` });
      await colibri.call("task.transition", { id: task.id, status: "done" });
    }),
  );
  const titleOf = (step) => `Step ${step}: move the invoices to the new tax service`;
  const steps = [0, 1, 2, 3, 4, 5, 6, 7].map((step) => ({
    name: `s${step}`,
    title: titleOf(step),
    depends_on: step ? [`s${step - 1}`] : [],
  }));
  const file = join(scratch({ "plan.json": `\ufeff${JSON.stringify({ tasks: steps })}` }), "plan.json");
  const page = await openWeb(colibri);
  await go(page, "tasks");
  await shows(page.getByRole("region", { name: "Ready to land" }), "Ready long ago");
  await button(page, "New plan").click();
  await page.getByRole("dialog").waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.getByLabel("Tasks from a file").setInputFiles(file);
  await until(() => page.getByRole("dialog").locator("textarea").inputValue());
  await fillIn(page, undefined, { Repository: "" });
  await shows(page.getByRole("dialog"), `8. ${titleOf(7)} (after s6)`);
  expect((await colibri.call("status")).tasks.waiting).toBe(0);
  await fillIn(page);
  await told(page, "Submitted 8 tasks");

  await page.getByRole("searchbox").fill("chore");
  await until(async () => (await page.locator(".task").count()) === 50);
  const last = page.locator(".task").last();
  await last.scrollIntoViewIfNeeded();
  await last.click();
  await page.getByRole("heading", { name: /Chore/ }).waitFor();
  await page.goBack();
  await page.waitForFunction(() => scrollY > 2000);
  expect(await page.getByRole("searchbox").inputValue()).toBe("chore");

  await go(page, "tasks?view=graph");
  await shows(page.locator(".graph"), titleOf(7));
  const isCut = (boxes) =>
    boxes.some((box) => box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight + 1);
  for (const size of [{ width: 1280, height: 800 }, PHONE.viewport]) {
    await page.setViewportSize(size);
    await until(async () => !(await page.locator(".graph, .graph strong").evaluateAll(isCut)));
  }

  const { tasks } = await colibri.call("task.search", { query: "invoices" });
  const [first, second] = tasks.toReversed();
  await colibri.call("task.cancel", { id: first.id });
  await go(page, `task/${second.id}`);
  await shows(page, `It depends on “${titleOf(0)}”, which was cancelled.`);
  await button(page, "Retry dependency").click();
  await page.getByRole("link", { name: `${titleOf(0)} (queued)` }).waitFor();

  await colibri.call("task.reject", { id: ready.id });
  const dependant = await colibri.script(["say: ok"], { repo: ready.repo, dependsOn: [ready.id] });
  await go(page, `task/${dependant.id}`);
  await shows(page, "It depends on “Ready long ago”, which was rejected.");
  await fillIn(page, button(page, "Go on without it"));
  expect((await colibri.finished(dependant)).status).toBe("done");
  expect(page.faults).toEqual([]);
});

test("a long question, a held write and its verdict can be read, and subtasks lead to their parent", async () => {
  const colibri = await startGateway({ config: '[agents.coder]\nharness = "test"' });
  const question = `${"Which of these shall it be? ".repeat(45)}THE-END`;
  const path = heldWrite().step.split("> ")[1];
  const asking = await colibri.reaches(
    colibri.script([askOnce(question)], {
      title: "Asks",
    }),
    { reason: "question" },
  );
  const writing = await colibri.reaches(colibri.script([`write: ${path} Two words`], { title: "Writes" }), {
    reason: "approval",
  });
  const page = await openWeb(colibri);
  for (const view of ["", "agents", `task/${asking.id}`]) {
    await go(page, view);
    const text = page.locator("main .text", { hasText: "THE-END" }).first();
    expect(await text.evaluate((box) => box.scrollHeight - box.clientHeight)).toBe(0);
  }
  await go(page, `task/${writing.id}`);
  await page.locator(".held-call").waitFor();
  expect((await page.locator(".held-call pre").allTextContents()).map((text) => text.trim())).toEqual([
    path,
    "Two words",
  ]);
  await fillIn(page, button(page, "Deny"));
  await shows(page.locator(".verdict"), "blocked: The operator denied it");

  const parent = await colibri.script([`run: /sandbox/bin/colibri call subtask.create '{"title":"The child"}'`], {
    title: "The parent",
  });
  await go(page, `task/${parent.id}`);
  await page.getByRole("link", { name: /^The child/ }).click();
  await page.getByRole("link", { name: /^The parent/ }).waitFor();
  expect(page.faults).toEqual([]);
});

test("a node that offers more is counted, explained, and can be turned down", async () => {
  const colibri = await startGateway();
  const node = await pairNode(colibri, "laptop");
  await node.kill("SIGTERM");
  node.run("--allow-run");
  const page = await newPage();
  await page.goto((await colibri.json("web")).url);
  await page.getByRole("link", { name: "1 pairing request" }).click();
  await shows(page, "system.run lets the gateway run any program on that machine");
  const [{ code }] = (await colibri.call("node.pending")).requests;
  expect(await colibri.call("node.approve", { code, commands: [] }).catch(String)).toContain(
    "also asks for system.run",
  );
  await button(page, "Reject").click();
  await told(page, "laptop stays paired, without system.run");
  await page.locator(".banner").waitFor({ state: "detached" });
  expect((await colibri.call("node.list")).nodes).toMatchObject([{ name: "laptop", unapproved: ["system.run"] }]);
});
