import { expect, test } from "bun:test";
import { WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { morning, read } from "./morning.ts";

const QUICK = 'marking_time = "0s"';
const MEND = "run: sed -i '/^[<=>|]/d' log";
const adds = (line, ...then) => [`run: echo ${line} >> log`, "---", ...then];
const night = (top) => morning({ files: { log: "start\n" }, settings: QUICK, top });

test("tasks that all conflict with each other are mended once each, and all land", async () => {
  const { colibri, repo, start, land, settled } = await night();
  const lines = [..."abcdef"];
  const tasks = await Promise.all(lines.map((line) => start(adds(line, MEND))));
  await settled();
  const ended = await Promise.all(tasks.map(({ id }) => colibri.task(id)));
  expect(ended.map(({ ready, attempts }) => [ready, attempts]).sort()).toEqual([
    [true, 1],
    ...Array(5).fill([true, 2]),
  ]);
  await land("--ready");
  expect(read(repo, "log").trim().split("\n").sort()).toEqual([...lines, "start"]);
});

test("a clash waits only for a repair of the same file, needs nobody, and goes on when that repair stops", async () => {
  const { colibri, repo, start, done, settled } = await night();
  await done(["write: other 1", ...adds("a")]);
  const slow = await start(adds("b", `run: ${WAIT_FOR_RELEASE}`));
  await colibri.blocked(slow);
  const next = await start(adds("c", MEND));
  await colibri.reaches(next, { attempts: 1, notReady: { reason: "clash_queued" } });
  await colibri.reaches(start(["write: other 2", "---", "write: other 3"]), { attempts: 2, ready: true });
  expect(await colibri.json("report", { cwd: repo })).toMatchObject({ needsYou: [] });
  await colibri.restart();
  await colibri.call("staging.list", { wait: true });
  expect(await colibri.task(next.id)).toMatchObject({ attempts: 1 });
  await colibri.cli("cancel", slow.id);
  await settled();
  expect(await colibri.task(next.id)).toMatchObject({ attempts: 2, ready: true });
});

test("repairs that fail one after another do not pause the repository", async () => {
  const { colibri, start, done, settled } = await night("max_attempts = 1\nlimits.same_failures = 2");
  await Promise.all([..."abc"].map((line) => start(adds(line, "say: I cannot."))));
  await settled();
  expect((await colibri.call("task.list")).tasks.filter(({ reason }) => reason === "merge_conflict")).toHaveLength(2);
  expect((await colibri.call("status")).pauses).toEqual([]);
  await done(["write: new n"]);
});

test("tasks that all fail together take turns from their second repair on", async () => {
  const { colibri, start, settled } = await night();
  // Each must have a number of its own, and takes the first that is free.
  const verify = 'test -z "$(cat step-* | sort | uniq -d)"';
  const take = (name) => `run: touch step-${name}; ls step-* | wc -l > step-${name}`;
  const tasks = await Promise.all(
    [..."abcde"].map((name) =>
      start([take(name), "---", take(name), "---", take(name), "---", take(name)], { verify }),
    ),
  );
  await settled();
  for (const { id } of tasks) expect(await colibri.task(id)).toMatchObject({ ready: true });
});
