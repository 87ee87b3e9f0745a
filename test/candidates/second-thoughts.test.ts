// The operator changes their mind about a task that has candidates.
import { expect, test } from "bun:test";
import { approves, inRound, objects } from "../review/scripts.ts";
import { chatModel, withAgent } from "../support/chat-model.ts";
import { startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { actionsOn } from "../work/morning.ts";
import { candidate, contest, HALF, only, RIGHT, writing } from "./shop.ts";

const CALL_USD = 0.0045;

test("the scoreboard follows a change of choice and counts no plan, the cost is one task's, and a loser adds none after the landing", async () => {
  const repo = makeRepo();
  const rest = `[agents.rival]\nharness = "test"\nprovider = "local"\nmodel = "small"\n[repos.shop]\npath = "${repo}"\nstaging = false`;
  const colibri = await startColibri(withAgent(chatModel([{ text: "Hm." }]), "test", { rest }));
  const { reply, land } = actionsOn(colibri, repo);
  const plan = "run: echo 'tasks: [{name: a, title: A, description: A., files: [a]}]' > colibri-plan.yaml";
  const planning = colibri.call("plan.draft", { goal: `Plan\n${plan}`, repo, agent: "coder", verify: "true" });
  const description = "model: Think\nwrite: a.txt one";
  const task = await colibri.finished(
    colibri.intake({ repo, description, verify: "true", candidates: ["coder", "rival"] }),
  );
  expect(task.agent).toBe("coder");
  await reply(task, "model: More\nmodel: And more\nwrite: a.txt two");
  await colibri.call("task.choose", { id: task.id, candidate: "rival" });
  expect(await land(task.id)).toMatchObject([{ state: "landed" }]);
  expect((await colibri.finished((await planning).task)).plan.tasks).toHaveLength(1);

  expect((await colibri.call("scoreboard.get", {})).agents).toMatchObject([
    { agent: "rival", tasks: 1, landed: 1, tries: 1, costUsd: CALL_USD },
    { agent: "coder", tasks: 1, notChosen: 1, tries: 2, costUsd: 0.0135 },
  ]);
  const today = (await colibri.json("cost")).to;
  for (const period of [[], ["--to", today], ["--since", "1h"]]) {
    const { rows } = await colibri.json("cost", "--by", "task", ...period);
    expect(rows).toMatchObject([{ name: task.id, calls: 4, costUsd: (await colibri.task(task.id)).costUsd }]);
  }
  expect((await colibri.cli("reply", candidate(task, "coder").id, "Again")).stderr).toContain("which has landed");
});

test("a choice takes along what was said to its candidate, and nothing that was said of another", async () => {
  const { colibri, submit, prompts, reply } = await contest({ settings: "staging = false\nreview_rounds = 1" });
  const objection = { path: "lib.js", line: 1, text: "Storks are not clamped." };
  const task = await colibri.finished(submit({ a: RIGHT, b: HALF }, { after: inRound(0, objects(objection)) }));
  await reply(task, "Herons matter.");
  await colibri.cli("review", task.id, "--reviewer", "c");
  await reply(candidate(task, "b"), "Egrets matter.");

  await colibri.call("task.choose", { id: task.id, candidate: "b" });
  expect((await colibri.finished(task)).revision.review).toMatchObject({ reviewer: "c", verdict: "objected" });
  const brief = (await prompts(task)).at(-1);
  expect(brief).toContain("Egrets matter.");
  expect(brief).not.toMatch(/Herons matter|An earlier review objected/);
});

test("a reviewer that is named while candidates are at work is the one that reviews the choice", async () => {
  const { colibri, submit } = await contest({ settings: 'staging = false\nreviewer = "c"' });
  const task = await colibri.reaches(
    submit(
      { a: RIGHT },
      {
        candidates: ["a", "b"],
        after: [only("b", `${writing(HALF)}; ${WAIT_FOR_RELEASE}`), ...inRound(0, approves())],
      },
    ),
    { detail: "1 of its 2 candidates have finished." },
  );
  await colibri.call("task.review", { id: task.id, reviewer: "b" });
  await colibri.release(candidate(task, "b"));
  expect(await colibri.finished(task)).toMatchObject({
    agent: "a",
    ready: true,
    revision: { review: { reviewer: "b" } },
  });
  expect((await colibri.task(candidate(task, "b").id)).revision.review.reviewer).toBe("b");
});

test("accepting a task never takes the work of a choice that was replaced", async () => {
  const { colibri, submit, done, reply } = await contest({ settings: "staging = false" });
  const beneath = await done(["write: x.txt one"]);
  const fixes = { a: { "y.txt": "a\n" }, b: { "x.txt": "b\nb\n" } };
  const task = await colibri.finished(submit(fixes, { dependsOn: [beneath.id], verify: "true" }));
  expect(task.agent).toBe("a");
  await reply(beneath, "write: x.txt two");
  await colibri.reaches(task, { ready: true, revision: { number: 2 } });

  await colibri.call("dispatch.pause", {});
  await colibri.call("task.choose", { id: task.id, candidate: "b" });
  await colibri.reaches(task, { status: "queued" });
  await colibri.call("task.cancel", { id: task.id });
  expect((await colibri.cli("accept", task.id)).stderr).toContain("nothing in since its candidate was chosen");
});

test("a candidate's work is kept for as long as its task is", async () => {
  const { colibri, submit } = await contest({
    top: '[retention]\nworkspace_age = "0s"\nmirror_age = "0s"',
    settings: "staging = false",
  });
  const task = await colibri.reaches(submit({ a: RIGHT, b: HALF }, { after: [only("b", WAIT_FOR_RELEASE)] }), {
    detail: "1 of its 2 candidates have finished.",
  });
  // A daemon keeps whatever it has itself just taken in.
  await colibri.restart();
  const { removed } = await colibri.call("retention.sweep", {});
  expect(removed).toMatchObject([{ taskId: candidate(task, "a").id }]);
  await colibri.release(candidate(task, "b"));
  expect(await colibri.finished(task)).toMatchObject({ agent: "a", ready: true, choice: { decidedBy: "tests" } });
});
