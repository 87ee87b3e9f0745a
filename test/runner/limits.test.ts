import { expect, test } from "bun:test";
import { Colibri, startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";

const LIMITS = 'limits = { memory = "200MB", processes = 100, disk = "20MB" }';
/** Each is bounded, and ends by itself if nothing stops it. */
const HOGS = {
  memory: "touch work; node -e 'const held = Buffer.alloc(400e6, 1); setTimeout(() => held.length, 40000)'",
  processes: "touch work; for n in $(seq 150); do sleep 40 & done; wait",
  disk: "touch work; head -c 200000000 /dev/zero > $TMPDIR/big; sleep 40",
};

test.each([
  ["as this machine allows", []],
  [
    "by the watchdog alone",
    [
      "bwrap",
      "--dev-bind",
      "/",
      "/",
      "--tmpfs",
      "/sys/fs/cgroup",
      "--remount-ro",
      "/sys/fs/cgroup",
      "--die-with-parent",
    ],
  ],
])("hogs are stopped %s, with their work saved, while a neighbour finishes", async (_, wrapper) => {
  const colibri = await new Colibri({ config: LIMITS, wrapper }).start();
  const neighbour = await colibri.intake({ command: ["sh", "-c", WAIT_FOR_RELEASE] });
  const hogs = Object.entries(HOGS).map(async ([limit, text]) => {
    expect(await colibri.shell(text, { repo: makeRepo() })).toMatchObject({
      status: "failed",
      reason: "resource",
      detail: expect.stringContaining(`limits.${limit}`),
      changes: { paths: ["work"] },
    });
  });
  await Promise.all(hogs);
  await colibri.release(neighbour);
  expect(await colibri.finished(neighbour)).toMatchObject({ status: "done" });
});

test.each(["disk", "memory"])("nothing starts while %s is low, with one alert", async (what) => {
  const colibri = await startColibri({ config: `limits.min_free_${what} = "1000TB"` });
  const alerts = [];
  await colibri.client.subscribe({ events: ["alert"] }, ({ payload }) => alerts.push(payload.topic));
  const tasks = [await colibri.intake({ command: ["true"] }), await colibri.intake({ command: ["true"] })];
  expect(tasks).toMatchObject([
    { status: "queued", reason: what },
    { status: "queued", reason: what },
  ]);
  await colibri.configure("");
  for (const task of tasks) expect(await colibri.finished(task)).toMatchObject({ status: "done" });
  expect(alerts).toEqual([what]);
});
