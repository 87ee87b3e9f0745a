import { expect, test } from "bun:test";
import { WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { git } from "../support/repo.ts";
import { until } from "../support/until.ts";
import { filesOn, read, subjectsOn } from "../work/morning.ts";
import { agentChosen, BROKEN, candidate, contest, HALF, only, RIGHT, TITLE, UNTESTED, writing } from "./shop.ts";

const started = (colibri, task) => until(async () => (await colibri.task(task.id)).candidates && colibri.task(task.id));

test("the others' tests choose, the user can choose otherwise, and one task lands", async () => {
  const { colibri, repo, submit, land, reply, checksRun } = await contest({ settings: "staging = false" });
  const task = await colibri.finished(submit({ a: HALF, b: RIGHT, c: UNTESTED }));
  const [a, b] = [candidate(task, "a"), candidate(task, "b")];
  expect(task).toMatchObject({ status: "done", ready: true, agent: "b", revision: { number: 1, grade: "proven" } });
  expect(task.choice).toMatchObject({ candidate: b.id, by: "colibri", decidedBy: "tests" });
  expect(task.choice.why).toMatch(new RegExp(`${a.id} .a. fails the tests of ${b.id} .b., as in "[^"]*low"`));
  expect(git(repo, "show", `${task.branch}:lib.js`)).toBe(RIGHT["lib.js"].trim());
  // One for each candidate, and the comparison. The task itself is not checked again.
  expect(checksRun()).toBe(4);

  expect((await colibri.call("task.list", {})).tasks.map(({ id }) => id)).toEqual([task.id]);
  expect((await colibri.call("task.search", { query: "clamp" })).tasks).toHaveLength(1);
  expect((await colibri.call("status")).tasks.done).toBe(1);
  expect(await colibri.call("report.get", {})).toMatchObject({ ready: [{ task: { id: task.id } }], finished: [] });
  expect((await colibri.cli("report")).stdout).toContain("Best of 3 candidates: b, by the others' tests.");
  expect(git(repo, "branch", "--format=%(refname:short)").split("\n")).toEqual([task.branch, "main"]);
  const { stdout } = await colibri.cli("compare", task.id);
  expect(stdout).toMatch(new RegExp(`chosen +${b.id} +b +proven`));
  expect(stdout).toMatch(new RegExp(`^${a.id} +fails 1 +-$`, "m"));

  const refusal = (method, params) => colibri.call(method, params).then(JSON.stringify, ({ message }) => message);
  for (const { id } of [a, b]) expect(await refusal("landing.start", { ids: [id] })).toContain("only that lands");
  expect(await refusal("pull.open", { ids: [a.id] })).toContain("only that lands");
  expect(await refusal("task.accept", { id: a.id })).toContain(`colibri choose ${task.id} ${a.id}`);
  expect(await refusal("task.reject", { id: b.id })).toContain(`colibri reject ${task.id}`);
  expect(await refusal("task.intake", { title: "On a loser", repo, dependsOn: [a.id] })).toContain("that task itself");
  expect(await refusal("task.choose", { id: task.id, candidate: "nobody" })).toContain(`${a.id} (a)`);

  await colibri.call("task.reject", { id: task.id });
  const { task: changed } = await colibri.json("choose", task.id, "a");
  expect(changed).toMatchObject({ status: "done", ready: true, agent: "a", revision: { number: 2, grade: "proven" } });
  expect(changed.choice).toMatchObject({ candidate: a.id, by: "operator" });
  expect((await reply(task, "run: echo $WHO > note.txt")).revision.number).toBe(3);
  expect((await colibri.json("choose", task.id, a.id)).task.revision.number).toBe(3);

  expect(await land("--ready")).toMatchObject([{ taskId: task.id, state: "landed" }]);
  expect([read(repo, "lib.js"), read(repo, "note.txt")]).toEqual([HALF["lib.js"], "a\n"]);
  expect(subjectsOn(repo)).toEqual([TITLE, "Start"]);
  expect(await refusal("task.choose", { id: task.id, candidate: "b" })).toContain("has landed");
  expect((await colibri.call("scoreboard.get", {})).agents).toMatchObject([
    { agent: "a", tasks: 1, landed: 1, tries: 2 },
    { agent: "b", tasks: 1, notChosen: 1, tries: 1 },
    { agent: "c", tasks: 1, notChosen: 1, tries: 1 },
  ]);
  expect(colibri.daemonLog()).not.toContain('"level":"error"');
});

test("a candidate that starts after another has finished finds nothing of it, in its workspace or in its check", async () => {
  const { colibri, repo, submit } = await contest({ top: "max_running = 1" });
  git(repo, "tag", "-a", "v1", "-m", "One");
  const search = "echo found=$(git cat-file --batch-all-objects --batch | grep -ac 'const top')";
  const task = await colibri.finished(
    submit(
      { a: RIGHT, b: HALF },
      { before: [`run: ${search}; git describe`], verify: `${search}; node --test test/*.js` },
    ),
  );
  const late = await colibri.task(candidate(task, "b").id);
  expect(await colibri.output(late.id)).toContain("found=0\nv1");
  expect(late.check.output).toContain("found=0");
  // The same search does find it from a task that is not kept apart.
  expect((await colibri.shell(search, { repo })).output).toMatch(/found=[1-9]/);
});

test("dependencies lie beneath every candidate, dependants get the chosen work, and a new choice carries them over", async () => {
  const { colibri, repo, submit, start, land, settled } = await contest({ settings: "staging = false" });
  const first = await start([`run: ${WAIT_FOR_RELEASE}`, "write: first.txt one"]);
  const task = await submit({ a: HALF, b: RIGHT }, { dependsOn: [first.id], before: ["run: cp first.txt seen.txt"] });
  const last = await start(["write: last.txt three"], { dependsOn: [task.id] });
  await colibri.call("task.reply", { id: task.id, text: "Mind the bounds." });
  expect((await colibri.task(task.id)).candidates).toBeUndefined();
  await colibri.release(first);
  expect(git(repo, "show", `${(await colibri.finished(last)).head}:lib.js`)).toBe(RIGHT["lib.js"].trim());
  for (const { id } of (await colibri.task(task.id)).candidates)
    expect(JSON.stringify(await colibri.events(id))).toContain("Mind the bounds.");

  await colibri.call("task.choose", { id: task.id, candidate: "a" });
  await colibri.reaches(last, { ready: true, revision: { number: 2 } });
  await settled();
  expect((await land("--ready")).map(({ state }) => state)).toEqual(["landed", "landed", "landed"]);
  expect(read(repo, "lib.js")).toBe(HALF["lib.js"]);
  expect(filesOn(repo)).toEqual(expect.arrayContaining(["first.txt", "seen.txt", "last.txt"]));
});

test("with no candidate that passes the task fails once, and a reply goes to them all", async () => {
  const { colibri, submit, reply } = await contest({ settings: "staging = false" });
  const task = await colibri.finished(submit({ a: BROKEN, b: BROKEN }, { maxAttempts: 1 }));
  expect(task).toMatchObject({ status: "failed", reason: "verify_failed", ready: false });
  expect(task.detail).toContain("No candidate passed");
  expect((await colibri.call("report.get", {})).failed).toHaveLength(1);

  const mended = await reply(task, only("b", writing(UNTESTED)));
  expect(mended).toMatchObject({ status: "done", agent: "b", choice: { decidedBy: "alone" } });
  expect(mended.choice.why).toContain("(a) failed (verify_failed)");
  const { task: overruled } = await colibri.call("task.choose", { id: task.id, candidate: "a" });
  expect(overruled).toMatchObject({ status: "failed", reason: "verify_failed", ready: false });
  expect((await colibri.call("task.accept", { id: task.id })).task.ready).toBe(true);
});

test("cancelling stops every candidate, and a retry goes on with those that had not finished", async () => {
  const { colibri, submit } = await contest({ settings: "staging = false" });
  const waits = only("b", `[ -e waited ] || { touch waited; ${WAIT_FOR_RELEASE}; }`);
  const task = await started(colibri, await submit({ a: HALF, b: RIGHT }, { before: [waits] }));
  const [a, b] = task.candidates;
  await Promise.all([colibri.finished(a), colibri.blocked(b)]);
  expect(await colibri.task(task.id)).toMatchObject({
    reason: "candidates",
    detail: "1 of its 2 candidates have finished.",
  });
  await colibri.call("task.cancel", { id: task.id });
  expect((await colibri.finished(b)).status).toBe("cancelled");
  expect((await colibri.task(task.id)).choice).toBeUndefined();

  await colibri.call("task.retry", { id: task.id });
  expect(agentChosen(await colibri.finished(task))).toBe("b");
  expect((await colibri.task(a.id)).attempts).toBe(1);
});

test("one line of config gives every task candidates, and what cannot have them is refused", async () => {
  const { colibri, repo } = await contest({ settings: 'candidates = ["a", "b"]' });
  await colibri.call("dispatch.pause", {});
  const agentsOf = async (task) => (await started(colibri, await task)).candidates.map(({ agent }) => agent);
  const viaCli = async (...flags) => (await colibri.json("intake-task", "-t", "Do it", "--repo", repo, ...flags)).task;
  expect(await agentsOf(colibri.intake({ repo }))).toEqual(["a", "b"]);
  expect(await agentsOf(viaCli("--candidates", "c, a,c"))).toEqual(["c", "a", "c"]);
  expect(await agentsOf(viaCli("--best-of", "3"))).toEqual(["a", "b", "a"]);
  expect(await agentsOf(viaCli("--best-of", "2", "--agent", "c"))).toEqual(["c", "c"]);
  const { tasks } = await colibri.call("plan.read", {
    text: "tasks:\n  - title: One\n    candidates: b, c\n",
    settings: { repo },
  });
  expect(await agentsOf((await colibri.call("task.plan", { tasks })).tasks[0])).toEqual(["b", "c"]);
  for (const alone of [{ agent: "c" }, { bestOf: 1 }, { command: ["true"] }])
    expect((await colibri.intake({ repo, ...alone })).status).toBe("queued");

  for (const [params, why] of [
    [{ repo, candidates: ["a", "nobody"] }, "no agent named nobody"],
    [{ repo, candidates: ["a", "b"], agent: "a" }, "not both"],
    [{ repo, candidates: ["a", "b", "c"], bestOf: 2 }, "cannot be had"],
    [{ repo, bestOf: 2, command: ["true"] }, "A command cannot"],
    [{ repo, bestOf: 9 }, "bestOf"],
    [{ candidates: ["a", "b"] }, "needs a repo"],
  ])
    expect(await colibri.intake(params).catch(({ message }) => message)).toContain(why);
});
