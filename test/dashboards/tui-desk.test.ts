// The review desk in a terminal.
import { expect, test } from "bun:test";
import { agentChosen, contest, HALF, RIGHT } from "../candidates/shop.ts";
import { inRound, objects, reviewed, WRONG } from "../review/scripts.ts";
import { git } from "../support/repo.ts";
import { morning } from "../work/morning.ts";
import { JOBS, shopMorning } from "./shop.ts";
import { openTerminal } from "./terminal.ts";

const TOO_SOON = "Nothing was done";

async function openDesk(colibri, options) {
  const desk = await openTerminal(colibri, { command: "tui --review", width: 100, height: 40, ...options });
  await desk.shows("[7 Review]");
  /** Presses keys that decide, and again for as long as the desk says that they came too soon. */
  const decide = async (keys, outcome) => {
    for (;;) {
      desk.press(...keys);
      if ((await desk.shows(new RegExp(`${TOO_SOON}|${outcome}`))).includes(outcome)) return;
      desk.press("F2");
      await desk.lacks(TOO_SOON);
    }
  };
  const comment = async (place, text) => {
    desk.press("a");
    await desk.shows(`Comment on ${place}`);
    desk.type(text);
    desk.press("Enter");
    await desk.shows(/\d comments? to send/);
  };
  return { ...desk, decide, comment };
}

test("three real harnesses' work is rejected, taken back, commented on, sent back and landed", async () => {
  const { colibri, repo, model, tasks } = await shopMorning();
  let desk = await openDesk(colibri);
  await desk.shows(/Asked +It takes too long[\s\S]*tests that ran before are skipped[\s\S]*5 \+ test\.skip/);
  await desk.decide("x", "Rejected");
  await desk.shows("A refund takes");
  desk.press("u");
  await desk.shows("is no longer rejected");
  await colibri.reaches(tasks.codex, { notReady: { reason: "altered" } });
  await desk.shows("x reject");
  await desk.decide("x", "Rejected");
  await desk.shows("A refund takes");
  await desk.decide("y", "Accepted");

  await desk.shows(/\$0\.09[\s\S]*1 test fails without the change[\s\S]*src\/cart.js +needs eyes/);
  desk.press("e");
  await desk.shows(/›!28 \+ .*>= 50.*\n ! no test would miss this/);
  await desk.comment("src/cart.js:28", "Nobody asked for this.");
  desk.press("q");
  await desk.shows("shell>");

  desk = await openDesk(colibri);
  await desk.shows("Not sent yet, on src/cart.js:28: Nobody asked for this.");
  desk.press("]", "S-Down");
  await desk.comment("src/cart.js:15-16", "Good.");
  await desk.decide("r", "Sent 2 comments");
  await desk.shows("1 task to review");
  const sent = JSON.stringify(model.requests.at(-1).body);
  expect(sent).toMatch(/src\/cart.js:28.*Nobody asked for this.*src\/cart.js:15-16.*Good/);

  desk.press("j");
  expect(await desk.shows(/since revision 1[\s\S]*28 - .*>= 50/)).not.toContain("+ test(");
  desk.press("i");
  await desk.shows('+ test("rounds to cents"');
  await desk.decide("y", "Accepted");
  await desk.shows("All clear");
  desk.press("l");
  await desk.shows(new RegExp(`Onto main in ${repo}\\s+${JOBS.claude.title} · revision 1.*\\s+Round.*revision 2`));
  desk.press("Enter");
  await desk.shows("Landed 2 tasks on main.");
  expect(git(repo, "log", "--format=%s").split("\n")).toEqual([JOBS.pi.title, JOBS.claude.title, "Start"]);
}, 180_000);

test("a key that is held down decides one task, and a revision that was not seen is not decided", async () => {
  const { colibri, done, reply } = await morning();
  const first = await done(["write: a.txt a"], { title: "First" });
  const second = await done(["write: b.txt one", "---", "write: b.txt two"], { title: "Second" });
  const desk = await openDesk(colibri);
  await desk.shows("1 + a");
  await desk.decide("yyyy", "2 of 2");
  await colibri.reaches(first, { revision: { accepted: true } });
  await desk.shows("1 + one");
  await reply(second, "Again");
  await desk.shows("Revision 2 has come");
  desk.press("y", ".");
  await desk.shows("1 + two");
  expect((await colibri.task(second.id)).revisions.map(({ accepted }) => !!accepted)).toEqual([false, false]);
});

test("a diff hides nothing, stays text, and opens on request what it has folded", async () => {
  const lines = Array.from({ length: 40 }, (_, index) => `line ${index + 1}\n`).join("");
  const { colibri, done } = await morning({ files: { "long.txt": lines, "ends.txt": "a\nb\n" } });
  await done([
    "run: sed -i 's/line 30/line 30 /' long.txt; printf 'a\\r\\nb' > ends.txt",
    "run: printf 'ad\\342\\200\\213min \\033[2J%0150dEND\\n' 0 > hidden.txt; head -c 2048 /dev/zero > logo.bin",
    "run: echo locked-$((6 * 7)) > package-lock.json",
  ]);
  const desk = await openDesk(colibri, { height: 60 });
  const screen = await desk.shows("▸ package-lock.json");
  for (const shown of [
    "a ‹CRLF›",
    "b ‹no newline at the end›",
    "ad\\u200bmin \\e[2J0",
    "0END",
    "line 30·",
    "2 KB",
    "⋯ 26 lines",
  ])
    expect(screen).toContain(shown);
  expect(screen).not.toContain("locked-42");
  desk.press("f", "End", "Enter", "Enter");
  await desk.shows("locked-42");
  desk.press("K", "Down", "Enter");
  await desk.shows(/⋯ 6 lines.*\n +7 +line 7\n/);
  desk.press("s");
  await desk.shows(/30 - line 30 +│ 30 \+ line 30·/);
  desk.press("v");
  await desk.shows("▸ long.txt  viewed");
});

test("a reviewer's objection stands on its line", async () => {
  const { colibri, start } = await reviewed();
  await colibri.finished(start(["write: a.txt one", ...inRound(0, objects(WRONG))], { agent: "author" }));
  const desk = await openDesk(colibri);
  await desk.shows(/Reviewer critic objects[\s\S]*1 \+ one\n +┃ Objection at a.txt:1: This should say two/);
});

test("candidates stand side by side, and another can be chosen", async () => {
  const { colibri, submit } = await contest();
  const task = await colibri.finished(submit({ a: HALF, b: RIGHT }));
  const desk = await openDesk(colibri, { width: 160 });
  await desk.shows("V compares them");
  desk.press("V");
  await desk.shows(
    /\[b\] proven {2}chosen +│ {2}a {2}proven[\s\S]*Fails the tests of b[\s\S]*top = 10.*│.*Math.min\(n, 10\)/,
  );
  desk.press("Right", "y", "Enter");
  await desk.shows("Chose a.");
  expect(agentChosen(await colibri.task(task.id))).toBe("a");
});

test("a comment that has no place to go does not act as keys", async () => {
  const { colibri, repo } = await morning();
  const { id } = await colibri.shell("echo one > a.txt", { repo });
  const desk = await openDesk(colibri);
  await desk.shows("1 + one");
  desk.press("a", ..."fix", "y");
  await desk.shows("nothing to comment on");
  desk.press("Enter");
  await desk.shows("No comment was kept.");
  expect((await colibri.task(id)).notReady.reason).toBe("unchecked");
});
