// What the user changes around work that is waiting to land.
import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { git } from "../support/repo.ts";
import { filesOn, morning } from "./morning.ts";

test.each(["true", "false"])("work is not ready while its target is gone, with staging = %s", async (staging) => {
  const { colibri, repo, done, land, whyNot } = await morning({ settings: `staging = ${staging}` });
  const first = await done(["write: a a"]);
  const second = await done(["write: b b"], { dependsOn: [first.id] });
  git(repo, "branch", "--move", "main", "trunk");
  expect(await colibri.json("report")).toMatchObject({
    ready: [],
    needsYou: [first, second].map(({ id }) => ({ next: `colibri land ${id} --into BRANCH` })),
  });
  expect((await colibri.cli("land", "--ready", { cwd: repo })).stderr).toContain("main, has been renamed or deleted");
  git(repo, "branch", "main");
  expect(await whyNot(second)).toBeUndefined();
  git(repo, "branch", "--delete", "main");
  expect(await whyNot(second)).toBe("no_target");
  await land("--ready", "--into", "trunk");
  expect([filesOn(repo, "trunk"), await whyNot(second)]).toEqual([["README.md", "a", "b"], "landed"]);
});

test("a change of the required grade applies to work that waits, even to rejected work and across a restart", async () => {
  const { colibri, repo, done, settled, whyNot } = await morning();
  const requiring = (grade) => `[repos.shop]\npath = "${repo}"\nrequire = "${grade}"`;
  const [waiting, rejected] = [await done(["write: a a"]), await done(["write: b b"])];
  const exempt = await done(["write: c c"], { require: "passes" });
  await colibri.cli("reject", rejected.id);
  await colibri.configure(requiring("proven"));
  await colibri.cli("reject", rejected.id, "--undo");
  expect(await settled()).toMatchObject([{ tasks: [exempt.id] }]);
  expect([await whyNot(waiting), await whyNot(rejected)]).toEqual(["unproven", "unproven"]);
  writeFileSync(join(colibri.home, "config.toml"), requiring("passes"));
  await colibri.restart();
  expect(await settled()).toMatchObject([{ tasks: [waiting.id, rejected.id, exempt.id] }]);
  expect(await colibri.task(waiting.id)).toMatchObject({ ready: true, attempts: 1 });
});
