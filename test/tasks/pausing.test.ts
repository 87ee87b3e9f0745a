import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { closedHours } from "../../src/subjects/dispatch/hours.ts";
import { startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";

const BLOCK = `run: ${WAIT_FOR_RELEASE}`;

test("the same failure on several tasks pauses that repository alone, with one alert", async () => {
  const [broken, sound] = [makeRepo(), makeRepo()];
  const config = `max_running = 1\nlimits.same_failures = 2\nrepos.a = { path = "${broken}", setup = "date +%N; exit 1" }`;
  const colibri = await startColibri({ config });
  const alerts = [];
  await colibri.client.subscribe({ events: ["alert"] }, ({ payload }) => alerts.push(payload.text));
  const tasks = await Promise.all([broken, broken, broken, sound].map((repo) => colibri.script(["say: hi"], { repo })));
  expect((await colibri.finished(tasks[3])).status).toBe("done");
  expect(await colibri.task(tasks[2].id)).toMatchObject({ status: "queued", reason: "paused" });
  expect(alerts).toEqual([expect.stringContaining("2 tasks in a row failed alike")]);
  await colibri.configure("");
  await colibri.cli("resume", "--repo", broken);
  await colibri.cli("retry", "--reason", "setup_failed");
  for (const task of tasks) expect((await colibri.finished(task)).status).toBe("done");
});

test("a pause outlasts a restart, and --now puts running agents back in line", async () => {
  const colibri = await startColibri();
  const running = await colibri.script([BLOCK]);
  await colibri.blocked(running);
  await colibri.cli("pause", "--now");
  await colibri.reaches(running, { status: "queued", reason: "paused" });
  await colibri.restart();
  const others = [await colibri.script([]), await colibri.script([])];
  expect(others[0].reason).toBe("paused");
  await colibri.cli("cancel", ...others.map(({ id }) => id));
  await colibri.cli("resume");
  await colibri.reaches(running, { status: "started", attempts: 2 });
  expect((await colibri.json("cancel", "--all")).tasks).toMatchObject([{ id: running.id, status: "cancelled" }]);
});

test("run_until holds new work until the operator resumes", async () => {
  const anHourAgo = new Date(Date.now() - 3_600_000).toISOString().slice(11, 16);
  const colibri = await startColibri({ config: `run_until = "${anHourAgo}"`, env: { TZ: "UTC" } });
  const task = await colibri.intake({ command: ["true"] });
  expect(task).toMatchObject({ status: "queued", reason: "hours" });
  await colibri.cli("resume");
  expect((await colibri.finished(task)).status).toBe("done");
});

test.each([
  [{ run_until: "06:00" }, [5, 6, 17, 18], [false, true, true, false]],
  [{ run_until: "23:00", run_from: "2:00" }, [22, 23, 1, 2], [false, true, true, false]],
])("the closed hours of %j", (config, hours, closed) => {
  expect(hours.map((hour) => closedHours(config, new Date(2027, 0, 5, hour).getTime()) !== undefined)).toEqual(closed);
});

test("the sleep inhibitor is held while work runs, and no longer", async () => {
  const bin = scratch({
    "systemd-inhibit": '#!/bin/sh\ncd "$(dirname "$0")"; echo "$@" > held; cat; mv held released\n',
  });
  const colibri = await startColibri({ env: { PATH: `${bin}:${process.env.PATH}` } });
  const task = await colibri.script([BLOCK]);
  await until(() => existsSync(join(bin, "held")));
  await colibri.release(task);
  await until(() => existsSync(join(bin, "released")));
  expect(readFileSync(join(bin, "released"), "utf8")).toContain("--what=sleep");
});
