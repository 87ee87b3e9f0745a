import { expect, test } from "bun:test";
import { daemonAt } from "../schedules/timed-daemon.ts";
import { startColibri } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";

test("the report says what to land and what failed, with text kept as text", async () => {
  const colibri = await startColibri();
  const repo = makeRepo();
  const title = "Fix \x1b[2J ![x](https://example.com/x) <b> @all";
  const [ready, failed, plain] = await Promise.all(
    [
      colibri.script(["write: a.txt a", "write: a.test.ts b"], { repo, title, verify: "true" }),
      colibri.script(["write: b.txt b"], { repo, verify: "echo 2 tests broke; exit 3", maxAttempts: 1 }),
      colibri.intake({ command: ["true"] }),
    ].map((task) => colibri.finished(task)),
  );
  await colibri.intake({ capabilities: ["cobol"] });
  const waiting = await colibri.intake({ dependsOn: [failed.id] });

  expect(await colibri.json("report")).toMatchObject({
    needsYou: [],
    ready: [{ task: { id: ready.id }, check: { exitCode: 0 }, next: `colibri land ${ready.id}` }],
    failed: [{ task: { id: failed.id }, check: { output: "2 tests broke" }, next: `colibri reply ${failed.id} "..."` }],
    finished: [{ task: { id: plain.id } }],
    waiting: [{ task: { id: waiting.id } }],
    queued: 1,
    unroutable: [expect.stringContaining("cobol")],
  });

  const { stdout } = await colibri.cli("report");
  expect(stdout).toContain("done · 2 files, +2 -0 · check passed · $0.00");
  expect(stdout).toContain("Passes, but nothing shows that the check would fail without the change.");
  expect(stdout).not.toContain("\x1b");
  const html = Bun.markdown.html((await colibri.cli("report", "--markdown")).stdout, { autolinks: true });
  expect(html).toContain("<h2>Ready to land: passes</h2>");
  expect(html).toContain("![x](https://example.com/x) &lt;b&gt; @all");
  expect(html).not.toMatch(/<(img|a|b)\b/);
  expect((await colibri.cli("report", "--since", "whenever")).code).toBe(2);
});

test("it covers the time asked for, and says when it is cut", async () => {
  const daemon = await daemonAt("2027-01-04T08:00Z");
  const cancelled = async (title) => {
    const { task } = await daemon.call("task.create", { title });
    await daemon.call("task.cancel", { id: task.id });
    daemon.clock.sleep(10 * 3_600_000);
  };
  for (const title of ["morning", "evening", "night"]) await cancelled(title);
  const titles = async (params) => {
    const { finished, more } = await daemon.call("report.get", { timezone: "UTC", ...params });
    return [finished.map(({ task }) => task.title), more];
  };
  expect(await titles({})).toEqual([["morning", "evening", "night"], false]);
  expect(await titles({ since: "24h" })).toEqual([["evening", "night"], false]);
  expect(await titles({ since: "midnight" })).toEqual([["night"], false]);
  expect(await titles({ since: "monday", limit: 2 })).toEqual([["evening", "night"], true]);

  const { until } = await daemon.call("report.get");
  daemon.clock.sleep(1);
  await cancelled("unread");
  for (const cleared of [until, until - 86_400_000]) await daemon.call("report.clear", { until: cleared });
  daemon.clock.sleep(30 * 86_400_000);
  expect(await titles({})).toEqual([["unread"], false]);
});

test("following a task that fails ends with the report's next command", async () => {
  const colibri = await startColibri();
  const { stdout, code } = await colibri.cli("intake-task", "--title", "Fails", "--follow", "--", "false");
  const [{ next }] = (await colibri.call("report.get")).failed;
  expect(code).toBe(1);
  expect(stdout).toMatch(new RegExp(`Next\\W+${next}`));
});

test("a failed setup leads to the doctor, and the path stays text", async () => {
  const repo = makeRepo(undefined, "a`<b>");
  const colibri = await startColibri({ config: `repos.app = { path = "${repo}", setup = "false" }` });
  const { id } = await colibri.shell("true", { repo });
  expect((await colibri.cli("report")).stdout).toContain(`$ colibri doctor --repo '${repo}' && colibri retry ${id}`);
  expect(Bun.markdown.html((await colibri.cli("report", "--markdown")).stdout)).not.toContain("<b>");
});

test("the count of earlier work reaches back a week", async () => {
  const daemon = await daemonAt("2027-01-01T20:00Z");
  const { task } = await daemon.call("task.create", { title: "Friday's" });
  await daemon.call("task.transition", { id: task.id, status: "failed" });
  const after = async (hours) => {
    daemon.clock.sleep(hours * 3_600_000);
    return (await daemon.call("report.get", { since: "24h" })).earlier;
  };
  expect(await after(12)).toBeUndefined();
  expect(await after(48)).toEqual({ ready: 0, failed: 1, since: "3d" });
  expect(await after(6 * 24)).toBeUndefined();
});
