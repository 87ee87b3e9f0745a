import { expect, test } from "bun:test";
import { startColibri } from "../support/colibri.ts";
import { refusalOf } from "../support/until.ts";

const create = async (colibri, params) => (await colibri.call("task.create", { title: "A task", ...params })).task;

test("a board task never starts by itself, and a key makes submitting repeatable", async () => {
  const colibri = await startColibri({ config: '[agents.a]\nharness = "test"' });
  const [first, again] = await Promise.all([
    create(colibri, { key: "k" }),
    create(colibri, { key: "k", title: "Other" }),
  ]);
  expect(again).toEqual(first);
  await colibri.finished(colibri.intake());
  expect(await colibri.task(first.id)).toMatchObject({
    status: "queued",
    reason: "unclaimed",
    attempts: 0,
    costUsd: 0,
  });
  expect((await colibri.call("status")).tasks).toMatchObject({ queued: 1, done: 1, started: 0 });
});

test("no task can be given the key of a landing's check", async () => {
  const colibri = await startColibri();
  for (const method of ["task.create", "task.intake"]) {
    const refusal = await refusalOf(colibri.call(method, { title: "t", key: "colibri:landing:1:abc" }));
    expect(refusal).toMatchObject({ code: "INVALID_PARAMS", message: expect.stringContaining("key: is of a form") });
  }
});

test("a unique prefix finds a task, and an ambiguous or unknown one says so", async () => {
  const colibri = await startColibri();
  const tasks = await Promise.all(Array.from({ length: 40 }, () => create(colibri)));
  const shared = Object.values(Object.groupBy(tasks, ({ id }) => id[0])).find((group) => group.length > 1);
  expect((await colibri.task(tasks[0].id.slice(0, 7).toUpperCase())).id).toBe(tasks[0].id);
  expect(await refusalOf(colibri.task(shared[0].id[0]))).toMatchObject({ code: "AMBIGUOUS_ID" });
  for (const id of ["iiii", "%", "_"]) expect(await refusalOf(colibri.task(id))).toMatchObject({ code: "NOT_FOUND" });
});

test("pages cover every task once, though more arrive in between", async () => {
  const colibri = await startColibri();
  const tasks = await Promise.all(Array.from({ length: 25 }, () => create(colibri)));
  const seen = [];
  let page = {};
  do {
    page = await colibri.call("task.list", { status: "queued", limit: 10, cursor: page.next });
    seen.push(...page.tasks.map(({ id }) => id));
    await create(colibri);
  } while (page.next);
  expect(seen.reverse()).toEqual(tasks.map(({ id }) => id));
});

test("search needs every word, ignores case and accents, and takes its query as text", async () => {
  const colibri = await startColibri();
  await create(colibri, { title: "Fix the Café menu", description: "It is 100% broken" });
  await create(colibri, { title: "Fix the login" });
  const found = async (query) => (await colibri.call("task.search", { query })).tasks.map(({ title }) => title);
  expect(await found("broken CAFE")).toEqual(["Fix the Café menu"]);
  expect(await found("%")).toEqual(["Fix the Café menu"]);
  expect(await found("fix")).toHaveLength(2);
  expect(await found("' OR 1=1 --")).toEqual([]);
});

test("a worker gets the most urgent task whose capabilities it all has, and no two get the same", async () => {
  const colibri = await startColibri();
  await create(colibri, { title: "plain" });
  await create(colibri, { title: "both", capabilities: ["a", "b"], priority: 9 });
  await create(colibri, { title: "urgent", capabilities: ["a"], priority: 5 });
  const claims = await Promise.all(
    [1, 2, 3].map((n) => colibri.call("task.claim", { worker: `w${n}`, capabilities: ["a"] })),
  );
  expect(claims.map(({ task }) => task?.title)).toEqual(["urgent", "plain", undefined]);
});

test("the batch methods keep the order of the line, and apply all or none", async () => {
  const colibri = await startColibri();
  const tasks = [
    { title: "a" },
    { title: "b", capabilities: ["x"], priority: 1 },
    { title: "c", capabilities: ["y"] },
    { title: "d" },
    { title: "e" },
  ];
  await refusalOf(colibri.call("task.createMany", { tasks: [...tasks, { title: "f", dependsOn: ["iiii"] }] }));
  const { ids } = await colibri.call("task.createMany", { tasks });
  const claimed = await colibri.call("task.claimMany", { worker: "w", capabilities: ["x"], count: 3 });
  expect(claimed.tasks.map(({ title }) => title)).toEqual(["b", "a", "d"]);
  const finish = (some) =>
    colibri.call("task.transitionMany", { ids: some, status: "done", lease: claimed.lease.token });
  expect(await refusalOf(finish(ids))).toMatchObject({ code: "CONFLICT" });
  expect((await colibri.call("status")).tasks).toMatchObject({ claimed: 3, queued: 2, done: 0 });
  await finish(claimed.tasks.map(({ id }) => id));
  expect((await colibri.call("status")).tasks).toMatchObject({ claimed: 0, queued: 2, done: 3 });
});

test("a batch of unlike tasks leaves each with its own values, and touches none between them", async () => {
  const colibri = await startColibri();
  const needs = [[], [], [], ["gpu"], [], [], [], []];
  const { ids } = await colibri.call("task.createMany", {
    tasks: needs.map((capabilities) => ({ title: "t", capabilities })),
  });
  const last = await create(colibri, { dependsOn: [ids[0], ids[7]] });
  const early = await colibri.call("task.claim", { worker: "early", id: ids[1] });
  await colibri.call("task.transition", { id: ids[1], lease: early.lease.token, status: "queued" });
  const { tasks, lease } = await colibri.call("task.claimMany", { worker: "w", count: 100 });
  await colibri.call("task.transition", { id: ids[5], lease: lease.token, status: "started" });
  const named = [...tasks.map(({ id }) => id), ids[0]];
  await colibri.call("task.transitionMany", { ids: named, lease: lease.token, status: "done" });

  const stored = await Promise.all([...ids, last.id].map((id) => colibri.task(id)));
  expect(stored.map(({ status, attempts }) => `${status} ${attempts}`).join()).toBe(
    "done 1,done 2,done 1,queued 0,done 1,done 1,done 1,done 1,queued 0",
  );
  expect((await colibri.call("status")).tasks).toMatchObject({
    queued: 2,
    claimed: 0,
    started: 0,
    waiting: 0,
    done: 7,
  });
});

test("a lease that runs out, even across a restart, returns the task and fences off its worker", async () => {
  const colibri = await startColibri();
  const { id } = await create(colibri);
  const slow = await colibri.call("task.claim", { worker: "slow", leaseSeconds: 0.3 });
  await colibri.restart();
  await colibri.reaches({ id }, { status: "queued" });
  const { lease } = await colibri.json("claim-task", "--worker", "quick");
  for (const token of [slow.lease.token, undefined]) {
    expect(await refusalOf(colibri.call("task.transition", { id, status: "done", lease: token }))).toMatchObject({
      code: "CONFLICT",
    });
  }
  const renewed = await colibri.json(
    "transition-task",
    id,
    "--status",
    "started",
    "--lease",
    lease.token,
    "--for",
    "1h",
  );
  expect(renewed.lease.expiresAt).toBeGreaterThan(lease.expiresAt);
  await colibri.cli("transition-task", id, "--status", "done", "--lease", lease.token);
  expect(await colibri.task(id)).toMatchObject({ status: "done", worker: "quick", attempts: 2 });
});

test("a failed dependency shows on its dependant, which goes on once it is done", async () => {
  const colibri = await startColibri();
  const first = await create(colibri);
  const second = await colibri.intake({ command: ["true"], dependsOn: [first.id] });
  expect(second).toMatchObject({ status: "waiting", reason: "dependency" });
  await colibri.call("task.transition", { id: first.id, status: "failed" });
  expect((await colibri.task(second.id)).detail).toContain(`${first.id} failed`);
  await colibri.call("task.retry", { id: first.id });
  expect((await colibri.task(second.id)).detail).toBe(`Waits for ${first.id}.`);
  await colibri.call("task.transition", { id: first.id, status: "done" });
  expect(await colibri.finished(second)).toMatchObject({ status: "done" });
});

test("a cycle or an unknown dependency is refused whole", async () => {
  const colibri = await startColibri();
  const a = await create(colibri);
  const b = await create(colibri, { dependsOn: [a.id] });
  const c = await create(colibri, { dependsOn: [b.id] });
  const free = await create(colibri);
  for (const on of [[free.id, c.id], [a.id]]) {
    expect((await refusalOf(colibri.call("task.depend", { id: a.id, on }))).message).toContain("cycle");
  }
  expect(await refusalOf(create(colibri, { dependsOn: ["iiii"] }))).toMatchObject({ code: "NOT_FOUND" });
  expect(await colibri.task(a.id)).toMatchObject({ status: "queued", dependsOn: [] });
  expect((await colibri.call("task.list")).tasks).toHaveLength(4);
});
