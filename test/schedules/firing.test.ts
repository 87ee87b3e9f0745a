import { expect, test } from "bun:test";
import { renameSync } from "node:fs";
import { startColibri } from "../support/colibri.ts";
import { commit, makeRepo } from "../support/repo.ts";
import { refusalOf, until } from "../support/until.ts";
import { daemonAt } from "./timed-daemon.ts";

const MINUTE = 60_000;
const iso = (ms) => new Date(ms).toISOString().replace(":00.000", "");

async function scheduled(start, params) {
  const daemon = await daemonAt(start);
  await daemon.call("schedule.create", { name: "job", task: { title: "Job" }, overlap: "allow", ...params });
  const get = () => daemon.call("schedule.get", { name: "job" });
  const settled = () =>
    until(async () => {
      const { schedule } = await get();
      return !(schedule.nextAt <= daemon.clock.now());
    });
  return Object.assign(daemon, {
    get,
    settled,
    /** Sets the clock so that it reads `time` after the minute awake in which any timer rings. */
    async reach(time) {
      await get();
      daemon.clock.wall = Date.parse(time) - MINUTE;
      daemon.clock.advance(MINUTE);
      await settled();
    },
    history: async () =>
      (await get()).firings
        .reverse()
        .map(({ outcome, dueAt, count }) => `${outcome} ${iso(dueAt)}${count > 1 ? ` x${count}` : ""}`),
    next: async () => iso((await get()).schedule.nextAt),
    tasks: async () => (await daemon.call("task.list")).tasks.reverse(),
  });
}

const NINE = { cron: "0 9 * * *", timezone: "UTC" };

test("a run is not lost to a brief restart, nor repeated by another", async () => {
  const daemon = await scheduled("2027-01-04T08:00Z", NINE);
  for (let restarts = 0; restarts < 2; restarts++) {
    await daemon.stop();
    daemon.clock.wall = Date.parse("2027-01-04T09:05Z");
    await daemon.start();
    await daemon.settled();
  }
  expect(await daemon.history()).toEqual(["submitted 2027-01-04T09:00Z"]);
  expect(await daemon.tasks()).toHaveLength(1);
});

test("after a sleep, morning jobs do not run at night, and the misses are recorded and reported", async () => {
  const daemon = await scheduled("2027-01-04T08:00Z", NINE);
  await daemon.reach("2027-01-06T23:00Z");
  expect(await daemon.history()).toEqual(["missed 2027-01-04T09:00Z x3"]);
  expect(await daemon.tasks()).toEqual([]);
  expect(await daemon.next()).toBe("2027-01-07T09:00Z");
  expect((await daemon.call("report.get")).notRun).toMatchObject([{ schedule: "job", count: 3 }]);
});

test("catching up runs the latest time only", async () => {
  const daemon = await scheduled("2027-01-04T08:00Z", { ...NINE, missed: "catch-up" });
  await daemon.reach("2027-01-06T23:00Z");
  expect(await daemon.history()).toEqual(["missed 2027-01-04T09:00Z x2", "submitted 2027-01-06T09:00Z"]);
});

test("a start fires nothing that is not yet due in its own zone", async () => {
  const daemon = await scheduled("2027-01-04T08:00Z", { ...NINE, timezone: "America/Los_Angeles", missed: "catch-up" });
  await daemon.stop();
  daemon.clock.wall = Date.parse("2027-01-04T09:30Z");
  await daemon.start();
  await daemon.reach("2027-01-04T17:00Z");
  expect(await daemon.history()).toEqual(["submitted 2027-01-04T17:00Z"]);
});

test("listing an overdue schedule does not move it on", async () => {
  const daemon = await scheduled("2027-01-04T08:00Z", NINE);
  await daemon.reach("2027-01-04T08:30Z");
  daemon.clock.wall = Date.parse("2027-01-04T09:10Z");
  expect(iso((await daemon.call("schedule.list")).schedules[0].nextAt)).toBe("2027-01-04T09:00Z");
  await daemon.reach("2027-01-04T09:11Z");
  expect(await daemon.history()).toEqual(["submitted 2027-01-04T09:00Z"]);
});

test("a daily job runs once through a repeated hour, and a clock set back does not repeat it", async () => {
  const daemon = await scheduled("2027-11-07T04:00Z", { cron: "30 1 * * *", timezone: "America/New_York" });
  for (const time of ["07T05:30", "07T06:30", "07T04:00", "07T05:30", "08T06:30"])
    await daemon.reach(`2027-11-${time}Z`);
  expect(await daemon.history()).toEqual(["submitted 2027-11-07T05:30Z", "submitted 2027-11-08T06:30Z"]);
});

test("a clock that was a year ahead does not silence a job for a year", async () => {
  const daemon = await scheduled("2027-01-04T08:00Z", NINE);
  await daemon.reach("2028-01-04T12:00Z");
  await daemon.reach("2027-01-04T08:30Z");
  await until(async () => (await daemon.next()) === "2027-01-04T09:00Z");
  await daemon.reach("2027-01-04T09:00Z");
  expect(await daemon.history()).toEqual(["missed 2027-01-04T09:00Z x366", "submitted 2027-01-04T09:00Z"]);
});

test("an interval counts elapsed time, across a change of the clocks and a clock set back", async () => {
  const daemon = await scheduled("2027-03-14T05:00Z", { every: "2 hours", timezone: "America/New_York" });
  await daemon.reach("2027-03-14T07:03Z");
  expect(await daemon.next()).toBe("2027-03-14T09:00Z");
  await daemon.reach("2027-03-14T02:03Z");
  await until(async () => (await daemon.next()) === "2027-03-14T04:00Z");
});

test("a one-shot job runs once, however late", async () => {
  const daemon = await scheduled("2027-01-04T08:00Z", { at: "tomorrow 3am", timezone: "UTC" });
  await daemon.reach("2027-01-05T08:00Z");
  await daemon.reach("2027-01-09T08:00Z");
  expect(await daemon.history()).toEqual(["submitted 2027-01-05T03:00Z"]);
});

test.each([
  ["skip", ["queued"], 2],
  ["queue", ["queued"], 1],
  ["replace", ["cancelled", "cancelled", "queued"], 0],
  ["allow", ["queued", "queued", "queued"], 0],
])("overlap = %s", async (overlap, statuses, overlapped) => {
  const daemon = await scheduled("2027-01-04T08:00Z", { every: "1h", overlap });
  for (const hour of ["09", "10", "11"]) await daemon.reach(`2027-01-04T${hour}:00Z`);
  const tasks = await daemon.tasks();
  expect(tasks.map(({ status }) => status)).toEqual(statuses);
  expect((await daemon.history()).filter((line) => line.startsWith("overlapped"))).toHaveLength(overlapped);
  if (overlap !== "queue") return;
  await daemon.call("task.cancel", { id: tasks[0].id });
  await until(async () => (await daemon.history()).includes("submitted 2027-01-04T10:00Z"));
});

test("a paused schedule neither fires nor misses, and can be run by hand", async () => {
  const daemon = await scheduled("2027-01-04T08:00Z", NINE);
  await daemon.call("schedule.pause", { name: "job" });
  await daemon.reach("2027-01-06T09:10Z");
  await daemon.call("schedule.run", { name: "job" });
  await daemon.call("schedule.resume", { name: "job" });
  expect(await daemon.history()).toEqual(["submitted 2027-01-06T09:10Z"]);
  expect(await daemon.next()).toBe("2027-01-07T09:00Z");
});

test("the base is pinned at each firing, and a missing repository is recorded and raised once", async () => {
  const repo = makeRepo();
  const daemon = await scheduled("2027-01-04T08:00Z", { every: "1h", task: { title: "Job", repo } });
  const head = commit(repo, { "later.txt": "later" });
  await daemon.reach("2027-01-04T09:00Z");
  expect((await daemon.tasks())[0].base).toBe(head);
  renameSync(repo, `${repo}-moved`);
  await daemon.reach("2027-01-04T10:00Z");
  await daemon.reach("2027-01-04T11:00Z");
  expect((await daemon.get()).firings.map(({ outcome }) => outcome)).toEqual(["failed", "failed", "submitted"]);
  expect(daemon.running.ground.ledger.all("SELECT 1 FROM events WHERE instr(names, 'alert')")).toHaveLength(1);
});

test("a firing and its task are kept together or not at all", async () => {
  const daemon = await scheduled("2027-01-04T08:00Z", NINE);
  daemon.running.ground.ledger.database.run(`CREATE TRIGGER fault BEFORE INSERT ON firings
    WHEN NEW.outcome = 'submitted' BEGIN SELECT RAISE(ABORT, 'planted fault'); END`);
  await daemon.reach("2027-01-04T09:00Z");
  expect(await daemon.history()).toEqual(["failed 2027-01-04T09:00Z"]);
  expect(await daemon.tasks()).toEqual([]);
});

test("bad schedules are refused with their cause, and commands need the admin scope", async () => {
  const daemon = await scheduled("2027-01-04T08:00Z", { ...NINE, task: { title: "Job", verify: "true" } });
  const refusal = async (params) =>
    (await refusalOf(daemon.call("schedule.create", { task: { title: "Job" }, ...params }))).message;
  expect(await refusal({})).toContain("Say when");
  expect(await refusal({ cron: "0 0 30 2 *" })).toContain("never comes");
  expect(await refusal({ at: "yesterday" })).toContain("has passed");
  expect(await refusal({ every: "0s" })).toContain("between a second");
  expect(await refusal({ every: "1h", name: "job" })).toContain("already named");
  expect(await refusal({ every: "1h", task: { title: "Job", agent: "nobody" } })).toContain("no agent named");
  await daemon.call("connection.narrow", { scopes: ["read", "write"] });
  expect(await refusal({ every: "1h", task: { title: "Job", command: ["true"] } })).toContain("admin scope");
  expect((await refusalOf(daemon.call("schedule.run", { name: "job" }))).code).toBe("FORBIDDEN");
});

test("the built program runs a scheduled command on the real clock", async () => {
  const colibri = await startColibri();
  const added = await colibri.cli(
    "schedule",
    "add",
    "--name",
    "hi",
    "--at",
    "in 1s",
    "-t",
    "Hi",
    "--",
    "echo",
    "hello",
  );
  expect(added.stdout).toContain("Next:");
  const id = await until(async () => (await colibri.call("schedule.list")).schedules[0].last?.taskId);
  expect((await colibri.finished({ id })).status).toBe("done");
  expect(await colibri.output(id)).toBe("hello\n");
  expect((await colibri.cli("schedule", "show", "hi")).stdout).toContain(`task ${id}`);
  expect((await colibri.cli("schedule", "list")).stdout).toContain("never");
  await colibri.cli("schedule", "remove", "hi");
  expect((await colibri.cli("schedule", "show", "hi")).code).toBe(4);
});

test("a routine is scheduled with its parameters", async () => {
  const config = '[routines.greet]\ncommand = ["echo", "{{who}}"]\nparams = { who = ["world", "moon"] }';
  const colibri = await startColibri({ config });
  const add = (who) => colibri.cli("schedule", "add", "--at", "now", "--routine", "greet", "--param", `who=${who}`);
  expect((await add("sun")).stderr).toContain("one of: world, moon");
  await add("moon");
  const id = await until(async () => (await colibri.call("schedule.list")).schedules[0].last?.taskId);
  expect((await colibri.finished({ id })).status).toBe("done");
  expect(await colibri.output(id)).toBe("moon\n");
});

test("a one-shot job cannot be resumed after its time, and can be given a new one", async () => {
  const daemon = await scheduled("2027-01-04T08:00Z", { at: "in 1h" });
  await daemon.call("schedule.pause", { name: "job" });
  await daemon.reach("2027-01-04T10:00Z");
  expect((await refusalOf(daemon.call("schedule.resume", { name: "job" }))).message).toContain("would never run");
  await daemon.call("schedule.update", { name: "job", at: "in 2h" });
  expect((await daemon.get()).schedule).toMatchObject({ paused: true });
  await daemon.call("schedule.resume", { name: "job" });
  await daemon.reach("2027-01-04T12:00Z");
  expect(await daemon.history()).toEqual(["submitted 2027-01-04T12:00Z"]);
});

test("a change keeps the history and all that it leaves out, and a refused one changes nothing", async () => {
  const daemon = await scheduled("2027-01-04T08:00Z", NINE);
  const update = (params) => daemon.call("schedule.update", { name: "job", ...params });
  await daemon.reach("2027-01-04T09:00Z");
  await update({ task: { title: "Other" } });
  expect(await daemon.next()).toBe("2027-01-05T09:00Z");
  await update({ timezone: "Asia/Tokyo" });
  expect(await daemon.next()).toBe("2027-01-05T00:00Z");
  await update({ cron: "0 10 * * *" });
  for (const params of [{ cron: "soon" }, { every: "1h", task: { title: "Lost", agent: "nobody" } }])
    await refusalOf(update(params));
  expect(await daemon.next()).toBe("2027-01-05T01:00Z");
  const { schedule } = await update({ every: "1h" });
  expect(schedule).toMatchObject({
    job: { task: { title: "Other" } },
    overlap: "allow",
    last: { taskStatus: "queued" },
  });
  expect([await daemon.next(), await daemon.history()]).toEqual(["2027-01-04T10:00Z", ["submitted 2027-01-04T09:00Z"]]);
});

test("a schedule that cannot submit is in the status until it has, or is changed or paused", async () => {
  const repo = makeRepo();
  const daemon = await scheduled("2027-01-04T08:00Z", { every: "1h", task: { title: "Job", repo } });
  const broken = async () => (await daemon.call("status")).brokenSchedules.map(({ name }) => name);
  const breakAt = async (time) => {
    renameSync(repo, `${repo}-moved`);
    await daemon.reach(time);
    renameSync(`${repo}-moved`, repo);
    expect(await broken()).toEqual(["job"]);
  };
  for (const [hour, verb] of [
    ["09", "run"],
    ["10", "update"],
    ["11", "pause"],
  ]) {
    await breakAt(`2027-01-04T${hour}:00Z`);
    await daemon.call(`schedule.${verb}`, { name: "job" });
    expect(await broken()).toEqual([]);
  }
});
