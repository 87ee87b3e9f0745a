// The desk's own rules, with no face.
import { expect, test } from "bun:test";
import { loaded, perform } from "../../src/faces/dashboard/action.ts";
import { Dashboard } from "../../src/faces/dashboard/dashboard.ts";
import { Desk } from "../../src/faces/dashboard/desk.ts";
import { deskActions, undoAction } from "../../src/faces/dashboard/desk-actions.ts";
import { DeskNotes } from "../../src/faces/dashboard/desk-notes.ts";
import { landAllAction } from "../../src/faces/dashboard/landing.ts";
import { onCleanup } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { filesOn, morning } from "../work/morning.ts";

test("what needs a person comes first, a refused decision is open again, and only what was listed lands", async () => {
  const { colibri, repo, done, start, reply } = await morning({ settings: 'marking_time = "0s"' });
  await done(["write: p.txt p"], { title: "proven", verify: "test -e p.txt" });
  const passes = await done(["write: a.txt one", "---", "write: a.txt two", "---", "write: a.txt three"], {
    title: "passes",
  });
  await colibri.finished(start(["fail: No"], { title: "failed", maxAttempts: 1 }));
  const unchecked = await colibri.shell("echo u > u.txt", { title: "unchecked", repo });
  await done(["write: h.txt h"], { title: "held", dependsOn: [unchecked.id] });

  const dashboard = new Dashboard(() => colibri.connect());
  const stored = new Map();
  const notes = new DeskNotes({
    getItem: (key) => stored.get(key) ?? null,
    setItem: (key, text) => stored.set(key, text),
  });
  const desk = new Desk(dashboard, notes, () => {});
  dashboard.follow().catch(() => {});
  onCleanup(() => [desk.stop(), dashboard.close()]);
  const offered = async (title) => {
    await until(() => desk.shown?.title === title);
    return Object.fromEntries(deskActions(desk).map((action) => [action.key, action]));
  };
  const open = () => desk.open.map(({ task }) => task.title);

  const forCommand = await offered("unchecked");
  expect(open()).toEqual(["unchecked", "failed", "held", "passes", "proven"]);
  expect(Object.keys(forCommand)).toEqual(["y", "x", "X"]);
  desk.step(2);
  expect(Object.keys(await offered("held"))).toEqual(["r", "x", "X"]);
  desk.step(-2);
  await perform((await offered("unchecked")).y, dashboard);
  await perform((await offered("failed")).x, dashboard);
  await perform(await until(async () => (await offered("held")).y), dashboard);

  const stale = (await offered("passes")).y;
  await reply(passes, "Again");
  expect(await perform(stale, dashboard)).toMatchObject({
    failed: true,
    text: expect.stringContaining("“passes” was not accepted"),
  });
  await until(() => open().join() === "passes,proven");
  expect((await perform(undoAction(desk), dashboard)).text).toBe("“held” is no longer accepted.");

  const landing = await loaded(landAllAction(), dashboard);
  expect(landing.form.takes.map(({ title }) => title).sort()).toEqual(["held", "passes", "proven", "unchecked"]);
  await reply(passes, "And again");
  expect(await perform(landing, dashboard)).toMatchObject({
    failed: true,
    text: expect.stringContaining("new revision since it was shown"),
  });
  expect(filesOn(repo)).toEqual(["README.md"]);
});
