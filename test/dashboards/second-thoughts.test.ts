// The user, or someone else, changes their mind while a comment or a form is open.
import { expect, test } from "bun:test";
import { startGateway } from "../gateway/gateway.ts";
import { WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { actionsOn, morning } from "../work/morning.ts";
import { button, inHand, openDesk, shows } from "./desk.ts";
import { heldWrite } from "./night.ts";
import { openTerminal } from "./terminal.ts";

test("in a browser, a comment outlasts a change to its task, and is sent as it was last written, from any tab or page", async () => {
  const colibri = await startGateway();
  const { done, prompts } = actionsOn(colibri, makeRepo());
  const task = await done([
    "write: a.txt one",
    "---",
    `run: ${WAIT_FOR_RELEASE}`,
    "write: a.txt two",
    "---",
    "say: ok",
  ]);
  const page = await openDesk(colibri);
  await inHand(page, task);
  await button(page, "Comment on line 1").click();
  await page.keyboard.type("Why ");
  await colibri.call("task.reply", { id: task.id, text: "From elsewhere" });
  await shows(page.locator(".in-hand header"), "started");
  await page.keyboard.type("not fix your text?");
  expect(await page.getByRole("textbox").inputValue()).toBe("Why not fix your text?");
  await page.keyboard.press("Escape");
  await colibri.release(task);
  await button(page, "Show it").click();
  await inHand(page, task);
  await page.keyboard.press("l");
  await shows(page.getByRole("dialog"), "You have 1 comment on it that its agent has not been sent.");
  await page.keyboard.press("Escape");

  const other = await page.context().newPage();
  await other.goto(new URL(`#/task/${task.id}`, page.url()).href);
  await shows(other.locator(".draft"), "Why not fix your text?");
  await button(other, "Ask for changes").press("Enter");
  await button(page, "Edit").click();
  await page.getByRole("textbox").fill("Rewritten.");
  await shows(other.locator(".draft"), "Rewritten.");
  await button(other.getByRole("dialog"), "Send").press("Enter");
  await page.locator(".composer").waitFor({ state: "detached" });
  await colibri.finished(task);
  expect((await prompts(task)).at(-1)).toContain("> one\nRewritten.");
  expect(page.faults).toEqual([]);
});

test("a form does nothing to a task that was rejected, landed or set going while it was open", async () => {
  const colibri = await startGateway();
  const { done, start } = actionsOn(colibri, makeRepo());
  const [rejected, landed, retried] = await Promise.all([
    done(["write: a.txt a"]),
    done(["write: b.txt b"]),
    colibri.finished(start(["fail: No luck"], { maxAttempts: 1 })),
  ]);
  // The task that is set going then stays in line.
  await colibri.cli("pause");
  const page = await openDesk(colibri);
  for (const [task, key, command, said] of [
    [rejected, "r", ["reject"], "was rejected meanwhile"],
    [landed, "r", ["land"], "was landed meanwhile"],
    [retried, "X", ["reply", "Again"], "is at work again"],
  ]) {
    await page.evaluate((hash) => location.assign(hash), `#/review?task=${task.id}`);
    await inHand(page, task);
    await page.keyboard.press(key);
    await page.getByRole("textbox").fill("Too late");
    expect((await colibri.cli(command[0], task.id, ...command.slice(1))).code).toBe(0);
    await page.keyboard.press("Control+Enter");
    await shows(page.getByRole("dialog"), said);
    await page.keyboard.press("Escape");
  }
  expect((await colibri.task(retried.id)).status).toBe("queued");
});

test("a landing that was refused is told as past, and finished work can go on without what was rejected", async () => {
  const colibri = await startGateway();
  const { done } = actionsOn(colibri, makeRepo());
  const first = await done(["write: a.txt a"], { title: "First" });
  const second = await done(["write: b.txt b"], { title: "Second", dependsOn: [first.id] });
  const page = await openDesk(colibri, {}, second);
  await inHand(page, second);
  await page.keyboard.press("l");
  await shows(page.getByRole("dialog"), "Land 2 tasks");
  await colibri.call("task.reject", { id: first.id });
  await page.keyboard.press("Enter");
  await shows(page.locator(".toast .bad"), "did not land");
  await shows(page.locator(".in-hand header"), "held back");
  await colibri.call("task.reject", { id: first.id, undo: true });
  await shows(page.locator(".in-hand > .notice"), /^Its last landing was refused: It builds on/);
  expect((await colibri.cli("report")).stdout).toContain("Its last landing was refused: It was rejected.");

  await colibri.call("task.reject", { id: first.id });
  await shows(page.locator(".in-hand > .notice"), /^It builds on “First”, which was rejected.$/);
  await button(page, "Go on without it").press("Enter");
  await button(page.getByRole("dialog"), "Go on").press("Enter");
  await colibri.reaches(second, { ready: true });
});

test("in a terminal, a held key approves nothing, and a comment on a file that has left the diff is shown and can be deleted", async () => {
  const { colibri, done, reply } = await morning();
  const task = await done(["write: a.txt a", "---", "run: rm a.txt; echo b > b.txt"]);
  const held = await colibri.reaches(colibri.script([heldWrite().step]), { reason: "approval" });
  const desk = await openTerminal(colibri, { command: "tui --review", width: 100, height: 40 });
  await desk.shows("y approve");
  desk.press("y");
  await desk.shows("enter approve");
  desk.press("y", "y", "Escape");
  await desk.shows("y approve");
  desk.press("j");
  await desk.shows("1 + a");
  desk.press("a");
  await desk.shows("Comment on a.txt");
  desk.press("Why", "Enter");
  await desk.shows("1 comment to send");
  expect((await colibri.task(held.id)).reason).toBe("approval");

  await reply(task, "Again");
  await desk.shows("Revision 2 has come");
  desk.press(".");
  // Until its check has ended, the diff is a running task's and takes no comments.
  await desk.shows(/y accept/);
  await desk.shows(/Not sent yet, on a.txt: Why[\s\S]*1 \+ b/);
  desk.press("J", "Up", "a");
  await desk.shows("Leave it empty to delete it");
  desk.press("C-u", "Enter");
  await desk.shows("0 comments to send");
});
