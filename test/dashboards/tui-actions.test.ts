import { expect, test } from "bun:test";
import { chatModel, withAgent } from "../support/chat-model.ts";
import { startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { onCleanup } from "../support/scratch.ts";
import { openTui } from "./terminal.ts";

test("what blocks is raised and resumed from the keyboard, and cost has periods and the scoreboard", async () => {
  const colibri = await startColibri(
    withAgent(chatModel([{ text: "ok" }]), "test", { rest: "[budget]\ndaily_usd = 0.004" }),
  );
  const repo = makeRepo();
  const held = await colibri.script(["model: one", "model: two"], {
    agent: "coder",
    title: "Held",
    repo,
    budgetTokens: 100,
  });
  await colibri.reaches(held, { status: "waiting", reason: "budget" });
  await colibri.call("dispatch.pause", { repo });
  const tui = await openTui(colibri);
  await tui.shows(/1 blocked agent, 1 pause, 1 spent cap[\s\S]*Held/);
  tui.press("G");
  await tui.shows("b raise budget");
  tui.press("b");
  await tui.shows(/task's budget: .* of 100 tokens spent[\s\S]*daily budget: \$0.0045 of \$0.0040 spent/);
  tui.press("1M", "Tab", "5", "Enter");
  await tui.shows(/1 needs attention: 1 pause[\s\S]*It cannot go on yet/);
  tui.press("n");
  await tui.shows("p resume");
  tui.press("p");
  await tui.shows("enter resume");
  tui.press("Enter");
  expect((await colibri.finished(held)).status).toBe("done");

  tui.press("6");
  await tui.shows(/of \$5\.00[\s\S]*7 days[\s\S]*Held/);
  tui.press("Left", "Left");
  await tui.shows(/Last night .*18:00 to .*09:00/);
  tui.press("Left", "Left");
  await tui.shows(/One day[\s\S]*No model was called/);
  tui.press(..."vvvvv");
  await tui.shows(/Scoreboard[\s\S]*PER LANDED[\s\S]*coder/);
});

test("schedules and plans are made from the keyboard, and a form that is left keeps its text", async () => {
  const colibri = await startColibri();
  const tui = await openTui(colibri);
  const schedules = async () => (await colibri.call("schedule.list")).schedules;
  tui.press("4");
  await tui.shows("Press A");
  tui.press("A", "0 3 * * *", "Tab", "C-u", "Asia/Tokyo", "Tab", "Nightly");
  await tui.shows(/Title +Nightly/);
  tui.press("Escape");
  await tui.shows("Press A");
  tui.press("A", "Enter");
  await tui.shows(/Next: .* 03:00 Asia\/Tokyo/);
  const [{ name }] = await schedules();
  const task = { title: "With tabs", description: "a\tb", priority: 3 };
  await colibri.call("schedule.update", { name, task });
  await tui.shows("With tabs");
  tui.press("e", "C-u", "every 2h", "Enter");
  await tui.shows(/every 2h[\s\S]*s remove/);
  expect((await schedules())[0].job).toEqual({ task });
  tui.press("s", "Enter");
  await tui.shows("Press A");

  tui.press(
    "C",
    "tasks:",
    "C-j",
    "- { name: a, title: First }",
    "C-j",
    "- { title: Second, depends_on: [a] }",
    "Enter",
  );
  await tui.shows(/1\. First\s+2\. Second \(after a\)/);
  tui.press("Enter");
  await tui.shows("Submitted 2 tasks");
  const [second, first] = (await colibri.call("task.list")).tasks;
  await colibri.call("task.cancel", { id: first.id });
  tui.press("2");
  await tui.shows(/› +waiting \(dependency\) +Second/);
  tui.press("Enter");
  await tui.shows(/It depends on “First”, which was cancelled[\s\S]*o open dependency/);
  tui.press("o");
  await tui.shows(/First +cancelled/);
  tui.press("Escape");
  await tui.shows("t retry dependency");
  tui.press("t");
  await colibri.reaches(second, { dependsOn: [{ id: first.id, title: "First", status: "queued" }] });
});

test("a running task's diff follows its files, and a daemon that hangs is shown and gets no late action", async () => {
  const colibri = await startColibri();
  const steps = [`run: echo early > a.txt; ${WAIT_FOR_RELEASE}; echo later > a.txt; sleep 600`];
  const task = await colibri.script(steps, { title: "At work", repo: makeRepo() });
  await colibri.blocked(task);
  const tui = await openTui(colibri);
  await tui.shows("At work");
  tui.press("Enter", "Tab");
  await tui.shows("early");
  await colibri.release(task);
  await tui.shows("later");

  tui.press("s");
  await tui.shows("enter stop");
  colibri.daemon.kill("SIGSTOP");
  onCleanup(() => colibri.daemon.kill("SIGCONT"));
  tui.press("Enter");
  await tui.shows(/The daemon is away[\s\S]*nothing was done/);
  colibri.daemon.kill("SIGCONT");
  await tui.lacks("The daemon is away");
  await colibri.call("task.reply", { id: task.id, text: "Still there?" });
  expect((await colibri.task(task.id)).status).toBe("started");
});
