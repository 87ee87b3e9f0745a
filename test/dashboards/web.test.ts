import { expect, test } from "bun:test";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { freePort, startGateway } from "../gateway/gateway.ts";
import { herdrFor } from "../herdr/stand-in.ts";
import { COLIBRI, Colibri, startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";
import { onCleanup, scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { accessibilityFaults, newPage, openWeb, PHONE } from "./browser.ts";
import { busyNight, HOSTILE, heldWrite } from "./night.ts";
import { openTui } from "./terminal.ts";

const button = (within, name) => within.getByRole("button", { name, exact: true });
const shows = (within, text) => within.getByText(text).first().waitFor();
const visit = (page, name) => page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name }).click();

test("submit, watch, approve, ask for changes and land", async () => {
  const repo = makeRepo();
  const colibri = await startGateway({ config: '[agents.coder]\nharness = "test"' });
  const { step, written } = heldWrite();
  const page = await openWeb(colibri);
  await shows(page, "Nothing to report yet");

  await page.keyboard.press("c");
  const form = page.getByRole("dialog");
  await form.getByLabel("Title").fill("Add a greeting");
  await form.getByLabel("Details").fill([step, "write: hello.txt Hello", "---", "write: hello.txt Grüße"].join("\n"));
  await form.getByLabel("Repository").fill(repo);
  await form.getByLabel("Check").fill("test -s hello.txt");
  await form.getByLabel("Budget").fill("lots");
  await button(form, "Submit").click();
  await shows(form, "The budget must be in dollars");
  await form.getByLabel("Budget").fill("$2");
  await page.keyboard.press("Enter");

  await shows(page, "1 needs attention: 1 approval");
  await page.keyboard.press("n");
  await page.locator(".call", { hasText: "held by" }).waitFor();
  expect(await page.locator(".approval pre").textContent()).toBe(step.slice(5));
  expect(await page.title()).toStartWith("(1) ");
  await button(page, "Approve").click();
  await shows(page, "The check passed");
  expect(written()).toBe("approved\n");
  expect(await page.locator(".call .badge").allTextContents()).toEqual(["allowed", "allowed"]);

  await page.getByRole("link", { name: "Diff" }).click();
  await shows(page.locator(".insert"), "Hello");
  await button(page, "Ask for changes").click();
  await form.getByLabel("Message").fill("In German, please");
  await page.keyboard.press("Control+Enter");
  await shows(page.locator(".insert"), "Grüße");
  await button(page, "Land").click();
  await button(form, "Land").click();
  await shows(page.locator(".page-head .badge"), /^landed$/);
  expect(git(repo, "show", "main:hello.txt")).toBe("Grüße");
  expect(await button(page, "Land").count()).toBe(0);
  expect(page.faults).toEqual([]);
});

test("every view of a busy night fits a phone, in the dark", async () => {
  const { colibri } = await busyNight();
  const page = await openWeb(colibri, { ...PHONE, colorScheme: "dark" });
  const views = {
    Report: "Ready to land",
    Agents: "bin/reindex --fuzzy",
    Approvals: "new-host",
    Cost: "Costliest tasks",
    Schedules: "0 3 * * * (Europe/Berlin)",
    Nodes: "No node is paired",
    Tasks: "No agent has all of: macos",
  };
  const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - screen.width);
  for (const [name, text] of Object.entries(views)) {
    await visit(page, name);
    await shows(page.getByRole("main"), text);
    expect([name, await overflow()]).toEqual([name, 0]);
    expect(await accessibilityFaults(page)).toEqual([]);
  }
  await button(page, "Dependencies").click();
  await shows(page.locator(".graph"), "Write the release notes");
  expect([await page.locator(".graph a").count(), await page.locator(".graph path").count()]).toEqual([6, 5]);
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.locator(".graph a", { hasText: "Write the release notes" }).click();
  await shows(page, /Waits for “Add typo tolerance to search”/);
  await page.getByRole("link", { name: "Document the refund API (done)" }).click();
  await page.getByRole("heading", { name: "Document the refund API" }).waitFor();
  await visit(page, "Tasks");
  await page.getByRole("searchbox").fill("whole CENTS");
  await until(async () => (await page.locator(".task").count()) === 1);
  await page.locator(".task").click();
  await shows(page.locator(".insert"), "return sum / 100");
  expect(await overflow()).toBe(0);
  expect(page.faults).toEqual([]);
});

test("titles, transcripts and diffs stay text, under a policy that forbids markup", async () => {
  const colibri = await startGateway();
  const steps = [
    `say: ${HOSTILE}`,
    `write: <b>.html ${HOSTILE}`,
    String.raw`run: printf 'a\rdiff --git a/x b/x\n' > cr.txt`,
  ];
  const task = await colibri.finished(colibri.script(steps, { title: HOSTILE, repo: makeRepo() }));
  const page = await openWeb(colibri);
  for (const path of ["", "agents", "tasks", `task/${task.id}/transcript`, `task/${task.id}/diff`]) {
    await page.goto(new URL(`#/${path}`, page.url()).href);
    await shows(page.locator(path.endsWith("diff") ? ".insert" : "main"), '<img src=x onerror="document.title=1">');
    expect(await page.locator("main img, main b").count()).toBe(0);
    expect(await page.locator("main").textContent()).not.toContain("\u202e");
  }
  expect(await page.locator(".file h3 code").allTextContents()).toEqual(["<b>.html", "cr.txt"]);
  await shows(page.locator(".insert"), String.raw`a\rdiff --git a/x b/x`);
  expect(page.faults).toEqual([]);
  const markup = page.evaluate(() => document.body.insertAdjacentHTML("beforeend", "<i>"));
  expect(await markup.catch(String)).toContain("TrustedHTML");
});

test("a link signs in once, a sign-in outlasts reloads and restarts, and revoking ends it", async () => {
  const colibri = await startGateway();
  const task = await colibri.script([`run: ${WAIT_FOR_RELEASE}`, "say: Carried on"], { title: "Long job" });
  const { url } = await colibri.json("web");
  const page = await newPage();
  await page.goto(url.replace(/#.*/, ""));
  await shows(page, "Sign in to Colibri");
  await page.goto(url);
  await shows(page, "Morning report");
  expect(page.url()).not.toContain("code");
  const second = await (await page.context().browser().newContext()).newPage();
  await second.goto(url);
  await shows(second, "Sign in to Colibri");

  await page.goto(url.replace(/#.*/, `#/task/${task.id}`));
  await page.reload();
  await shows(page.locator(".call"), "released");
  await colibri.kill();
  await shows(page, "Reconnecting");
  await colibri.start();
  await colibri.release(task);
  await shows(page.locator(".message"), "Carried on");
  await shows(page.locator(".page-head"), "done");

  const [token] = (await colibri.call("token.list")).tokens;
  await colibri.call("token.revoke", { token: token.id });
  await shows(page, "Sign in to Colibri");
});

test("signing out revokes the token, and reaches every tab", async () => {
  const colibri = await startGateway();
  const page = await openWeb(colibri);
  await until(async () => (await colibri.call("token.list")).tokens.length === 1);
  const other = await page.context().newPage();
  await other.goto(page.url());
  await shows(other, "Morning report");
  await button(page, "Sign out").click();
  await shows(other, "Sign in to Colibri");
  await until(async () => (await colibri.call("token.list")).tokens.length === 0);
});

test("with no gateway configured it opens one, and hands the browser the code in a private file", async () => {
  const tools = scratch({ browser: '#!/bin/sh\necho "$@" > "$0.tmp" && mv "$0.tmp" "$0.args"' });
  const colibri = await startColibri({ config: `[gateway]\nport = ${freePort()}` });
  await colibri.script([heldWrite().step]);
  const { stdout } = await colibri.cli("web", "--read-only", { env: { BROWSER: join(tools, "browser") } });
  expect(stdout).toContain("listens until the daemon stops");
  await until(() => existsSync(join(tools, "browser.args")));
  const file = readFileSync(join(tools, "browser.args"), "utf8").trim();
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const page = await newPage();
  await page.goto(`file://${file}`);
  await page.locator(".approval").waitFor();
  expect(await page.locator(".buttons button").count()).toBe(0);
});

test("a double click answers one approval, and an agent in herdr can be answered", async () => {
  const colibri = await startGateway();
  const herdr = herdrFor(colibri);
  const agent = herdr.addPane({ agent: "claude", name: "by-hand", agent_status: "blocked", screen: "Overwrite it?" });
  await herdr.start();
  for (const _ of [1, 2]) await colibri.reaches(colibri.script([heldWrite().step]), { reason: "approval" });
  const page = await openWeb(colibri);
  await visit(page, "Approvals");
  await button(page, "Approve").first().dblclick();
  await until(async () => (await page.locator(".approval").count()) === 1);

  await visit(page, "Agents");
  await page.getByRole("link", { name: "by-hand" }).click();
  await shows(page, "Overwrite it?");
  await button(page, "Reply").click();
  await page.getByLabel("Line").fill("Keep both");
  await page.keyboard.press("Enter");
  await shows(page.getByLabel("Screen"), "Keep both");
  expect(agent.typed).toEqual(["Keep both", "<enter>"]);
  expect((await colibri.call("approval.list")).approvals).toHaveLength(1);
});

test("a node's request shows as it comes, is answered in the page, and the node is then in both dashboards", async () => {
  const colibri = await startGateway();
  const page = await openWeb(colibri);
  await visit(page, "Nodes");
  await shows(page, "No node is paired");
  const node = Bun.spawn([COLIBRI, "node", "--url", colibri.url, "--name", "laptop"], {
    env: new Colibri().env,
    stdout: "ignore",
    stderr: "ignore",
  });
  onCleanup(() => node.kill());
  await button(page, "Pair").click();
  await shows(page.getByRole("dialog"), (await colibri.call("node.pending")).requests[0].code);
  await button(page.getByRole("dialog"), "Pair").click();
  await shows(page.locator(".node"), "connected");
  await shows(page.locator(".node"), "no microphone");

  const tui = await openTui(colibri);
  tui.press("5");
  await tui.shows(/laptop +connected/);
  tui.press("s", "Enter");
  await shows(page.locator("main"), /No node is paired|Waiting for you/);
  expect((await colibri.call("node.list")).nodes).toEqual([]);
});
