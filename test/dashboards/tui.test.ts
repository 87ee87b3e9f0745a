import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { herdrFor } from "../herdr/stand-in.ts";
import { startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";
import { until } from "../support/until.ts";
import { busyNight, HOSTILE, heldWrite } from "./night.ts";
import { openTui } from "./terminal.ts";

const selected = (screen) => screen.split("\n").find((line) => line.startsWith("›"));

test("submit, watch, approve and land, all from the keyboard", async () => {
  const repo = makeRepo();
  const colibri = await startColibri({ config: '[agents.coder]\nharness = "test"' });
  const { step, written } = heldWrite();
  const tui = await openTui(colibri, { cwd: repo });
  tui.press("c");
  await tui.shows(repo);
  tui.press("Enter");
  await tui.shows("Title must not be empty");
  tui.press("Add a greeting", "Tab", step, "C-j", "write: hello.txt Grüße", "Enter");

  await tui.shows(/1 needs attention: 1 approval[\s\S]*Add a greeting/);
  tui.press("Enter");
  await tui.shows("Gate: held by");
  tui.press("y");
  await tui.shows(`│ ${step.slice(5)}`);
  tui.press("Enter");
  await tui.shows("done (unchecked)");
  expect(written()).toBe("approved\n");

  tui.press("Tab");
  await tui.shows("1 + Grüße");
  tui.press("l");
  await tui.shows(/Onto main in .* It\s+has\s+no\s+check/s);
  tui.press("Enter");
  await tui.shows(/Add a greeting +landed/);
  expect(git(repo, "show", "main:hello.txt")).toBe("Grüße");
});

test("a busy night: attention first, jumping, filtering, searching, and every list", async () => {
  const { colibri, held, checkout } = await busyNight();
  const tui = await openTui(colibri);
  const first = await tui.shows(/2 need attention: 1 approval, 1 failure.* of \$20\.00/);
  expect(selected(first)).toContain("Import supplier");
  expect(first).toMatch(/working +Split checkout/);
  for (const [key, title] of [
    ["n", "Upgrade the image"],
    ["n", "Import supplier"],
    ["N", "Upgrade the image"],
  ]) {
    tui.press(key);
    await tui.comesTo((screen) => selected(screen).includes(title), title);
  }
  tui.press("a");
  await tui.lacks("Split checkout");
  tui.press("x");
  await tui.shows(/1 needs attention[\s\S]*1 of 1/);
  tui.press("d", "Use the fixture", "Enter");
  await tui.shows(/Colibri {2}\d+ running/);
  expect(await colibri.finished(held)).toMatchObject({ status: "done" });
  expect(await colibri.output(held.id)).toContain("Use the fixture");

  tui.press("2");
  await tui.shows("queued (no agent)");
  tui.press("/", "release NOTES", "Enter");
  await tui.shows(/1 of 1 [\s\S]*Waits for /);
  tui.press("Enter", "BTab");
  await tui.shows(/Waits for “.*[\s\S]*Depends on +Document the refund API \(done\)/);
  tui.press("Escape");
  await tui.lacks("Depends on");
  tui.press("/", "C-u", "three steps", "Enter");
  await tui.shows(/› .*Split checkout[\s\S]*1 of 1 [\s\S]*bin\/test checkout[\s\S]*s stop/);
  tui.press("s", "Enter");
  await tui.shows("Stopping");
  await colibri.reaches(checkout, { status: "cancelled" });
  await tui.shows("t retry");
  tui.press("t");
  await colibri.reaches(checkout, { attempts: 2 });

  tui.press("4");
  await tui.shows(/every 6h[\s\S]*p pause +t run now +e change/);
  tui.press("p");
  await tui.shows(/triage +every 6h +paused/);
  tui.press("5");
  await tui.shows("No node is paired");
  tui.press("6");
  await tui.shows(/█.*daily budget[\s\S]*Round cart totals/);
  tui.press("?");
  await tui.shows("next or previous that needs you");

  const wide = await openTui(colibri, { width: 110 });
  await wide.shows("bash: bin/translate help/ ja");
});

test("a long call cannot be approved before its end has been shown", async () => {
  const colibri = await startColibri();
  const { step, written } = heldWrite();
  const task = await colibri.script([`${step} # ${"padding ".repeat(200)}THE-END`]);
  const tui = await openTui(colibri);
  await tui.shows("y approve");
  tui.press("y");
  expect(await tui.shows("more lines below")).not.toContain("THE-END");
  tui.press("Enter");
  await tui.shows(/THE-END[\s\S]*enter approve/);
  expect((await colibri.call("approval.list")).approvals).toHaveLength(1);
  tui.press("Enter");
  await colibri.finished(task);
  expect(written()).toBe("approved\n");
});

test("wide and hostile text keeps to its columns, at any size and with no colour; a paste is no command", async () => {
  const colibri = await startColibri();
  const titles = ["日本語のとても長い題名".repeat(5), "Emoji 🎉 and é", HOSTILE];
  await Promise.all(titles.map((title) => colibri.finished(colibri.script([`say: ${title}`], { title }))));
  const tui = await openTui(colibri, { env: { NO_COLOR: "1" } });
  for (const [width, height] of [
    [80, 24],
    [20, 5],
    [131, 40],
    [61, 15],
  ]) {
    tui.tmux("resize-window", "-x", String(width), "-y", String(height));
    const rows = (screen) => screen.split("\n").filter((line) => line.endsWith("$0.00"));
    const aligned = (screen) =>
      rows(screen).length === 3 && new Set(rows(screen).map((row) => Bun.stringWidth(row))).size === 1;
    const drawn = (screen) => Bun.stringWidth(screen.split("\n")[height - 1]) === width - 1;
    await tui.comesTo((screen) => drawn(screen) && (width < 60 || aligned(screen)), `the list at ${width}`);
  }
  expect(tui.screen("-e")).not.toMatch(/\[(\d+;)*[349][0-7]m/);
  expect(tui.ask("#{pane_title}")).not.toBe("taken");

  tui.tmux("set-buffer", "q");
  tui.tmux("paste-buffer", "-p");
  tui.press("/", "img", "Enter", "Enter");
  await tui.shows(/\[Transcript\][\s\S]*Attempt 1[\s\S]*\\u202e/);
});

test("the transcript is live, takes replies, and carries on after the daemon restarts", async () => {
  const colibri = await startColibri();
  const task = await colibri.script(["say: Before", `run: ${WAIT_FOR_RELEASE}`, "say: After"], { title: "Long job" });
  const tui = await openTui(colibri, { height: 40 });
  await tui.shows("Long job");
  tui.press("Enter");
  await tui.shows(/^ +Before$/m);
  await colibri.kill();
  await tui.shows("Reconnecting");
  tui.press("r", "say: Replied", "Enter");
  await tui.shows("nothing was done");
  await colibri.start();
  await tui.lacks("Reconnecting");
  await colibri.release(task);
  await colibri.finished(task);
  tui.press("Enter");
  await tui.shows("is done now, so this was refused");
  tui.press("Escape");
  await tui.shows("r ask for changes");
  tui.press("r");
  await tui.shows(/Message +say: Replied/);
  tui.press("Enter");
  await tui.shows(/^ +After$[\s\S]*> say: Replied/m);
});

test("an agent in herdr is listed, read and answered", async () => {
  const colibri = await startColibri();
  const herdr = herdrFor(colibri);
  const agent = herdr.addPane({ agent: "claude", name: "by-hand", agent_status: "blocked", screen: "Overwrite it?" });
  const tui = await openTui(colibri);
  await herdr.start();
  await tui.shows(/1 blocked agent[\s\S]*by-hand/);
  tui.press("Enter");
  await tui.shows("│ Overwrite it?");
  tui.press("r", "Keep both", "Enter");
  await tui.shows("│ Keep both");
  expect(agent.typed).toEqual(["Keep both", "<enter>"]);
});

test.each(["q", "C-c", "C-z", "SIGTERM", "SIGHUP"])("the terminal is restored after %s", async (how) => {
  const tui = await openTui(await startColibri());
  const shell = tui.ask("#{pane_pid}");
  const pid = Number(readFileSync(`/proc/${shell}/task/${shell}/children`, "utf8"));
  if (how.startsWith("SIG")) process.kill(pid, how);
  else tui.press(how);
  await tui.shows(/shell>\s*$/);
  expect(tui.ask("#{alternate_on} #{cursor_flag} #{wrap_flag}")).toBe("0 1 1");
  tui.press("stty -a | grep -o ' -*icanon'", "Enter");
  await tui.shows(/^ icanon$/m);
  if (how !== "C-z") return;
  tui.press("fg", "Enter");
  await tui.shows("No agent has run yet");
  tui.press("q");
  await until(() => tui.ask("#{alternate_on}") === "0");
});

test("with no shell to go back to, Ctrl+Z leaves it running", async () => {
  const tui = await openTui(await startColibri(), { exec: true });
  tui.press("C-z");
  await until(() => {
    tui.press("5");
    return tui.screen().includes("[5 Nodes]");
  });
});

test("a list that cannot be read says why, in full, and does not go on loading", async () => {
  const colibri = await startColibri();
  const { message } = await colibri.call("node.list").catch((error) => error);
  const tui = await openTui(colibri, { width: 60 });
  tui.press("5");
  const screen = await tui.comesTo((screen) => screen.replace(/\s+/g, " ").includes(message), message);
  expect(screen).not.toContain("Loading");
});

test("without a terminal it says so, or prints a snapshot as JSON", async () => {
  const colibri = await startColibri();
  expect(await colibri.cli("tui")).toMatchObject({ code: 2, stderr: expect.stringContaining("needs a terminal") });
  expect((await colibri.json("tui")).panes).toEqual([]);
});

test("a failure can be dismissed from Tasks, and a stopped task does not pass for one that is done", async () => {
  const colibri = await startColibri();
  const stopped = await colibri.script([`run: ${WAIT_FOR_RELEASE}`], { title: "Stopped" });
  await colibri.blocked(stopped);
  await colibri.call("task.cancel", { id: stopped.id });
  await colibri.finished(stopped);
  await colibri.finished(colibri.script(["fail: No"], { title: "Broken", maxAttempts: 1 }));
  const tui = await openTui(colibri);
  tui.press("j");
  await tui.shows(/› +cancelled +Stopped[\s\S]*t retry/);
  tui.press("2");
  await tui.shows(/\[2 Tasks\][\s\S]*x dismiss/);
  tui.press("x", "Enter");
  await tui.lacks("needs attention");
  await tui.shows("Attempt 1 ended: No");
});

test("with no Zed, studio opens it on the project", async () => {
  const repo = makeRepo();
  const tui = await openTui(await startColibri(), { command: `studio ${repo}` });
  tui.press("c");
  await tui.shows(`Repository  ${repo}`);
});
