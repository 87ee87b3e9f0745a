// The review desk in a browser, from the night's work to a landing.

import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { agentChosen, contest, HALF, RIGHT } from "../candidates/shop.ts";
import { freePort, startGateway } from "../gateway/gateway.ts";
import { AGENTS, inRound, objects } from "../review/scripts.ts";
import { askOnce } from "../support/asking.ts";
import { WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { commit, git, makeRepo } from "../support/repo.ts";
import { until } from "../support/until.ts";
import { actionsOn } from "../work/morning.ts";
import { accessibilityFaults, openWeb, PHONE } from "./browser.ts";
import { button, inHand, openDesk, overflowOf, shows } from "./desk.ts";
import { JOBS, shopMorning } from "./shop.ts";

test.each(["chromium", "firefox"])(
  "in %s, three real harnesses' work is read and decided on a phone, and sent back and landed from the keyboard",
  async (browser) => {
    const { colibri, repo, model, tasks } = await shopMorning();
    const { pi, claude, codex } = tasks;
    // Firefox can be given a phone's size, but not its touch screen.
    const device = browser === "firefox" ? { viewport: PHONE.viewport } : PHONE;
    const phone = await openDesk(colibri, { browser, ...device, colorScheme: "dark" });
    await inHand(phone, codex);
    await shows(phone.getByRole("region", { name: "Evidence" }), "tests that ran before are skipped");
    await shows(phone.locator(".insert .word"), "skip");
    expect([await overflowOf(phone), await accessibilityFaults(phone)]).toEqual([0, []]);
    await button(phone, "Comment on line 5").click();
    await phone.getByRole("textbox").fill("Keep this test.");
    await button(phone, "Discard").click();
    await button(phone, "Transcript").click();
    await shows(phone.locator(".call"), "test.skip(");
    await button(phone, "Reject").click();
    await inHand(phone, claude);
    await button(phone, "Undo last rejection").click();
    await shows(phone.locator(".toast"), "is no longer rejected");
    await shows(phone.locator(".in-hand > .notice"), "It changed what its check asks.");
    await inHand(phone, codex);
    await button(phone, "Reject").click();
    await inHand(phone, claude);
    await button(phone, "Transcript").click();
    await shows(phone.locator(".call"), "docs/refunds.md");
    await button(phone, "Accept").click();
    await inHand(phone, pi);
    await colibri.reaches(claude, { revision: { accepted: true } });
    expect(phone.faults).toEqual([]);
    await phone.context().browser().close();

    await until(async () => (await colibri.task(pi.id)).marks);
    const page = await openDesk(colibri, { browser });
    await inHand(page, pi);
    await shows(page.getByRole("region", { name: "Asked" }), JOBS.pi.description);
    await shows(page.getByRole("region", { name: "Its agent says" }), "summed in cents");
    await shows(page.getByRole("region", { name: "Evidence" }), "1 test fails without the change");
    await shows(page.locator(".in-hand header"), "$0.09");
    await button(page, "1 place for your eyes").waitFor();
    await page.keyboard.press("e");
    await shows(page.locator(".chosen.eyes"), ">= 50");
    await page.keyboard.press("a");
    await page.getByRole("textbox").fill("Nobody asked for this.");
    await page.reload();
    await shows(page.locator(".draft"), "Nobody asked for this.");
    await button(page, "Comment on line 15").click();
    await button(page, "Comment on line 16").click({ modifiers: ["Shift"] });
    await page.getByRole("textbox").fill("Good.");
    expect(await accessibilityFaults(page)).toEqual([]);
    await page.keyboard.press("Escape");
    await button(page, "Send 2 comments").waitFor();
    await inHand(page, pi);
    await page.keyboard.press("r");

    await page.getByRole("heading", { name: "1 task to review" }).waitFor();
    const sent = JSON.stringify(model.requests.at(-1).body);
    expect(sent).toContain("1. src/cart.js:28\\n>   return total(cart) >= 50 ? 0 : 4.95;\\nNobody asked for this.");
    expect(sent).toContain("2. src/cart.js:15-16\\n>   for (const line");
    await page.keyboard.press("j");
    await shows(page.locator(".delete"), ">= 50");
    expect(await page.locator(".insert, .draft").count()).toBe(1);
    await page.keyboard.press("i");
    await shows(page.locator(".insert"), "rounds to cents");
    await inHand(page, pi);
    await page.keyboard.press("y");
    await page.getByRole("heading", { name: "All clear" }).waitFor();
    await page.keyboard.press("l");
    const plan = page.getByRole("region", { name: "What lands" });
    await shows(plan, `Onto main in ${repo}`);
    expect(await plan.locator("li").allTextContents()).toEqual([
      `${JOBS.claude.title} revision 1 · 1 file, +3 -0`,
      `${JOBS.pi.title} revision 2 · 2 files, +3 -2`,
    ]);
    expect(await accessibilityFaults(page)).toEqual([]);
    await page.keyboard.press("Enter");
    await shows(page.locator(".toast .good"), "Landed 2 tasks on main.");
    expect(git(repo, "log", "--format=%s").split("\n")).toEqual([JOBS.pi.title, JOBS.claude.title, "Start"]);
    await shows(page, "Nothing is waiting to land");
    expect(page.faults).toEqual([]);
  },
  180_000,
);

test("a key acts on the task and the revision on the screen, and on nothing that takes their place", async () => {
  const colibri = await startGateway();
  const { done, reply } = actionsOn(colibri, makeRepo());
  const first = await done(["write: a.txt a"], { title: "First" });
  const second = await done(["write: b.txt one", "---", "write: b.txt two"], { title: "Second" });
  const page = await openDesk(colibri);
  await inHand(page, first);
  // The second key comes the moment that the next task is drawn, and the page's clock stands still until then.
  await page.evaluate((id) => {
    const [now, frozen] = [performance.now, performance.now()];
    performance.now = () => frozen;
    const press = () => document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "y", bubbles: true }));
    const drawn = new MutationObserver(() => {
      if (!document.querySelector(`[data-task="${id}"]`)) return;
      drawn.disconnect();
      press();
      performance.now = now;
    });
    drawn.observe(document.body, { subtree: true, childList: true });
    press();
  }, second.id);
  await shows(page, "Nothing was done: this task had only just come up.");
  await colibri.reaches(first, { revision: { accepted: true } });

  await inHand(page, second);
  await reply(second, "Again");
  await shows(page, "Revision 2 has come since you opened this one.");
  await page.keyboard.press("y");
  await page.keyboard.press(".");
  await shows(page.locator(".insert"), "two");
  await shows(page.locator(".in-hand header"), "ready");
  await inHand(page, second);
  expect((await colibri.task(second.id)).revisions.map(({ accepted }) => accepted)).toEqual([undefined, undefined]);

  await page.keyboard.press("r");
  await page.getByLabel("Message").fill("Once more");
  await reply(second, "From elsewhere");
  await page.keyboard.press("Control+Enter");
  await shows(page.getByRole("dialog"), "has changed since revision 2");
  expect(await page.getByLabel("Message").inputValue()).toBe("Once more");
  await page.keyboard.press("Escape");

  await page.keyboard.press("u");
  await inHand(page, first);
  await until(async () => !(await colibri.task(first.id)).revision.accepted);
  expect(page.faults).toEqual([]);
});

test("a landing that is refused or returned says so, and staging shows what went back and why", async () => {
  const repo = makeRepo({ "a.txt": "one\n" });
  const other = makeRepo(undefined, "other");
  const colibri = await startGateway({ config: `[repos.shop]\npath = "${repo}"\nstaging = false` });
  const { done } = actionsOn(colibri, repo);
  const mend = ["---", `run: ${WAIT_FOR_RELEASE}`, "write: a.txt both"];
  const task = await done(["write: a.txt theirs", ...mend], { title: "Reword a" });
  const page = await openWeb(colibri);
  const [form, toast] = [page.getByRole("dialog"), page.locator(".toast")];
  const confirm = () => button(form, /^Land/).press("Enter");
  await page.goto(new URL(`#/task/${task.id}`, page.url()).href);

  writeFileSync(join(repo, "a.txt"), "mine\n");
  await button(page, "Land").click();
  await shows(form, `Onto main in ${repo}`);
  await confirm();
  await shows(toast.locator(".bad"), /“Reword a” did not land.*a\.txt/s);

  commit(repo, {});
  await button(page, "Land").press("Enter");
  await confirm();
  await shows(toast.locator(".warning"), "It went back to its agent");
  await shows(page.getByRole("complementary"), "Revision 1: It conflicts with main in: a.txt.");
  await page.keyboard.press("3");
  await shows(page.getByRole("list", { name: "Sent back" }), "It conflicts with main in: a.txt.");
  await colibri.release(task);
  await done(["write: b.txt b"], { title: "Add b", repo: other });
  await shows(page.getByRole("list", { name: "Staged" }), "Add b");
  await shows(page.getByRole("list", { name: "Ready" }), "Revision 1 went back.");
  expect(await accessibilityFaults(page)).toEqual([]);

  await page.keyboard.press("l");
  await shows(form, "Land 2 tasks");
  await done(["write: c.txt c"], { title: "Never shown", repo: other });
  await confirm();
  await shows(toast.locator(".good"), "Landed 2 tasks on main.");
  expect([git(repo, "show", "main:a.txt"), git(other, "ls-tree", "--name-only", "main")]).toEqual([
    "both",
    "README.md\nb.txt",
  ]);
  expect(page.faults).toEqual([]);
});

test("a reviewer's findings stand at their lines, even outside the diff, and a question is answered at the desk", async () => {
  const colibri = await startGateway({ config: AGENTS });
  const { done, start, prompts } = actionsOn(colibri, makeRepo({ "a.txt": "line\n".repeat(60) }));
  const findings = [
    { path: "a.txt", line: 1, text: "This should say two." },
    { path: "a.txt", line: 40, text: "This is now out of date." },
  ];
  const steps = [...inRound(0, objects(...findings)), "run: sed -i 1s/line/one/ a.txt", "---", "say: I disagree"];
  const disputed = await done(steps, { agent: "author", reviewer: "critic" });
  const asking = await colibri.reaches(start([askOnce("Which currency?"), "---", "say: Thanks"]), {
    reason: "question",
  });
  const page = await openDesk(colibri);
  await inHand(page, asking);
  await shows(page.locator(".in-hand > .notice"), "Which currency?");
  await page.keyboard.press("r");
  await page.getByLabel("Message").fill("Euros");
  await page.keyboard.press("Control+Enter");

  await inHand(page, disputed);
  await until(async () => (await prompts(asking)).at(-1).includes("Euros"));
  const review = page.getByRole("region", { name: "Review by critic" });
  await shows(review, "It is wrong.");
  await shows(page.locator(".insert + .finding"), "This should say two.");
  expect(await accessibilityFaults(page)).toEqual([]);
  await button(review, "a.txt:40").click();
  await shows(page.locator(".chosen + .finding"), "This is now out of date.");
  expect(await page.locator(".chosen button").getAttribute("aria-label")).toBe("Comment on line 40");
  await page.keyboard.press("y");
  await colibri.reaches(disputed, { ready: true });
  expect(page.faults).toEqual([]);
});

test("candidates stand side by side with each other's tests, and another can be chosen", async () => {
  const { colibri, submit } = await contest({ top: `[gateway]\nport = ${freePort()}` });
  const task = await colibri.finished(submit({ a: HALF, b: RIGHT }));
  const page = await openDesk(colibri);
  await inHand(page, task);
  await page.keyboard.press("V");
  const [half, right] = ["a", "b"].map((name) => page.getByRole("region", { name: `Candidate ${name}` }));
  await shows(half, /Fails the tests of b: .*low/);
  await shows(half.locator(".insert"), "Math.min(n, 10)");
  await shows(right.locator(".insert"), "Math.max(0");
  const [one, other] = await Promise.all([right.boundingBox(), half.boundingBox()]);
  expect([one.y === other.y, one.x < other.x]).toEqual([true, true]);
  expect(await accessibilityFaults(page)).toEqual([]);
  await button(half, "Choose").click();
  await button(page.getByRole("dialog"), "Choose").press("Enter");
  await shows(half, "chosen");
  expect(agentChosen(await colibri.task(task.id))).toBe("a");
  expect(page.faults).toEqual([]);
});

test("a comment that has no place to go does not act as keys", async () => {
  const colibri = await startGateway();
  const task = await colibri.shell("echo one > a.txt", { repo: makeRepo() });
  const page = await openDesk(colibri);
  await inHand(page, task);
  await page.keyboard.press("a");
  await shows(page.getByRole("dialog"), "nothing to comment on");
  await page.keyboard.type("fix my");
  expect((await colibri.task(task.id)).notReady.reason).toBe("unchecked");
});
