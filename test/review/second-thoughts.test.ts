import { expect, test } from "bun:test";
import { openTerminal } from "../dashboards/terminal.ts";
import { WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { commitOn, morning, read } from "../work/morning.ts";
import { AGENTS, approves, inRound, objects, reviewed, WRONG } from "./scripts.ts";

/** The reviewer blocks while the work says "one". */
const SLOWLY = inRound(0, `run: if grep -q one a.txt; then ${WAIT_FOR_RELEASE}; fi`, approves());

async function inReview({ colibri, start }) {
  const task = await start(["write: a.txt one", ...SLOWLY]);
  await colibri.blocked(task);
  return colibri.task(task.id);
}

/** No machine can run the reviewer, so its reviews stay in line. */
async function stuckInLine() {
  const scene = await reviewed();
  const config = read(scene.colibri.home, "config.toml");
  const stuck = config.replace("[agents.critic]\n", '[agents.critic]\nplacement = "node"\n');
  await scene.colibri.configure(stuck);
  const waiting = () =>
    scene.colibri.reaches(scene.start(["write: a.txt one", ...inRound(0, approves())]), {
      status: "queued",
      reason: "no_agent",
      notReady: { reason: "reviewing" },
    });
  return { ...scene, config, stuck, waiting };
}

test("accepting or rejecting during a review ends it, and taking that back does not approve the work", async () => {
  const scene = await reviewed();
  const { colibri, repo } = scene;
  const [accepted, rejected] = await Promise.all([inReview(scene), inReview(scene)]);
  expect(accepted).toMatchObject({ status: "started", ready: false, revision: { review: { verdict: "pending" } } });
  expect((await colibri.cli("diff", accepted.id)).stdout).toContain("+one");
  expect((await colibri.call("landing.plan", { repo })).takes).toEqual([]);

  expect((await colibri.json("accept", accepted.id)).tasks).toMatchObject([{ status: "done", ready: true }]);
  expect((await colibri.json("reject", rejected.id)).tasks).toMatchObject([{ notReady: { reason: "rejected" } }]);
  for (const [verb, { id }] of [
    ["accept", accepted],
    ["reject", rejected],
  ]) {
    const { tasks } = await colibri.json(verb, "--undo", id);
    expect(tasks).toMatchObject([{ status: "done", ready: false, notReady: { reason: "unreviewed" } }]);
  }
});

test.each([
  ["objects", objects(WRONG), "Its reviewer objects to it."],
  ["fails", "fail: Out of memory", "Its reviewer gave no verdict."],
])("a landing that waits for a reviewer that %s accepts nothing unseen", async (_, step, why) => {
  const { colibri, repo, done, land } = await reviewed({ settings: "review_rounds = 1" });
  const task = await done(["write: a.txt one", ...inRound(0, step)]);
  commitOn(repo, task.branch, { "a.txt": "by hand\n" });
  const refused = await colibri.cli("land", task.id);
  expect(refused.stderr).toContain(`Nothing was landed. Task ${task.id} has just been reviewed. ${why}`);
  expect(await land(task.id)).toMatchObject([{ state: "landed" }]);
});

test("a reply or a cancellation during a review stops the reviewer", async () => {
  const scene = await reviewed();
  const { colibri, reply } = scene;
  const [replied, cancelled] = await Promise.all([inReview(scene), inReview(scene)]);
  const changed = await reply(replied, "write: a.txt two");
  expect(changed.revisions.map(({ review }) => review.verdict)).toEqual(["none", "approved"]);
  expect(changed.ready).toBe(true);

  expect((await colibri.json("cancel", cancelled.id)).tasks).toMatchObject([{ status: "cancelled", ready: false }]);
  expect((await colibri.cli("review", cancelled.id)).stderr).toContain("was cancelled");
  expect(await reply(cancelled, "write: a.txt three")).toMatchObject({ ready: true });
});

test("a commit on the branch during a review is never covered by that review", async () => {
  const scene = await reviewed();
  const { colibri, repo, reviewsOf } = scene;
  const task = await inReview(scene);
  commitOn(repo, task.branch, { "a.txt": "by hand\n" });
  await colibri.release(task);
  const after = await colibri.reaches(task, { ready: true, revision: { number: 2 } });
  expect(after.revision).toMatchObject({ by: "operator", review: { verdict: "approved" } });
  expect(await reviewsOf(task)).toHaveLength(2);
});

test("a review that waits in line follows the branch, the config and a restart", async () => {
  const { colibri, repo, config, stuck, waiting } = await stuckInLine();
  const [edited, moved] = await Promise.all([waiting(), waiting()]);
  commitOn(repo, edited.branch, { "a.txt": "by hand\n" });
  await colibri.reaches(edited, { revision: { number: 2, by: "operator", review: { verdict: "pending" } } });
  await colibri.restart();

  await colibri.configure(stuck.replace('reviewer = "critic"', 'reviewer = "other"'));
  for (const task of [edited, moved])
    expect((await colibri.finished(task)).revision.review).toMatchObject({ reviewer: "other", verdict: "approved" });

  await colibri.configure(stuck);
  const dropped = await waiting();
  await colibri.configure(config.replace('reviewer = "critic"', ""));
  const freed = await colibri.finished(dropped);
  expect(freed.ready).toBe(true);
  expect(freed.revision.review).toBeUndefined();
});

test("a review that waits in line gives way to a reply, an acceptance and another reviewer", async () => {
  const { colibri, waiting } = await stuckInLine();
  const [replied, accepted, moved] = await Promise.all([waiting(), waiting(), waiting()]);
  await colibri.call("task.reply", { id: replied.id, text: "write: a.txt two" });
  await colibri.reaches(replied, { revision: { number: 2, review: { verdict: "pending" } } });
  expect((await colibri.call("task.accept", { id: accepted.id })).task).toMatchObject({ status: "done", ready: true });
  expect((await colibri.cli("review", moved.id, "--reviewer", "other")).stdout).toContain("Reviewer other approves");
});

test("a review can be asked for, asked for twice, and called off", async () => {
  const { colibri, done } = await morning({ top: AGENTS, settings: 'marking_time = "0s"\nstaging = false' });
  const task = await done(["write: a.txt one", ...SLOWLY]);
  expect(task.ready).toBe(true);
  expect((await colibri.cli("review", task.id)).stderr).toContain("Name one with --reviewer");
  expect((await colibri.cli("review", task.id, "--reviewer", "nobody")).stderr).toContain("no agent named nobody");

  await colibri.cli("review", task.id, "--reviewer", "critic", "--no-wait");
  await colibri.blocked(task);
  expect((await colibri.call("task.review", { id: task.id })).task).toMatchObject({ status: "started", ready: false });
  const cancelled = await colibri.cli("cancel", task.id);
  expect(cancelled.stderr).toContain("The task stays done");
  const restored = await colibri.task(task.id);
  expect(restored).toMatchObject({ status: "done", ready: true });
  expect(restored.revision.review).toBeUndefined();
  expect((await colibri.events(task.id)).filter(({ text }) => /^Review by/.test(text))).toHaveLength(1);
  expect((await colibri.cli("review", task.id)).stderr).toContain("has no reviewer");

  const other = await done([
    "write: a.txt one",
    "---",
    "write: a.txt two",
    ...inRound(1, objects(WRONG)),
    ...inRound(2, approves()),
  ]);
  const { stdout, code } = await colibri.cli("review", other.id, "--reviewer", "critic");
  expect(stdout).toContain("Reviewer critic approves in round 2");
  expect(code).toBe(0);
});

test("a shell during a review is in the author's workspace, and what is changed there is reviewed in its place", async () => {
  const scene = await reviewed();
  const { colibri } = scene;
  const task = await inReview(scene);
  const terminal = await openTerminal(colibri, { command: `shell ${task.id}` });
  await terminal.shows(`[colibri ${task.id}] $`);
  terminal.press("echo two > a.txt; exit", "Enter");
  const after = await colibri.reaches(task, { ready: true });
  expect(after.revisions.map(({ by, review }) => `${by} ${review.verdict}`)).toEqual([
    "agent none",
    "operator approved",
  ]);
  expect(after.attempts).toBe(1);
});
