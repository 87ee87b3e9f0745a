import { expect, test } from "bun:test";
import { join } from "node:path";
import { chatModel, withAgent } from "../support/chat-model.ts";
import { git } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { described } from "./description.ts";
import { githubProject } from "./github.ts";
import { setUp, testTheLoop } from "./loop.ts";

testTheLoop(githubProject, ["lost", "late"]);

test("the stand-in is held to GitHub's description", () => {
  const [path, none] = ["/repos/{owner}/{repo}/pulls", new URLSearchParams()];
  expect(() => described("GET", path, new URLSearchParams("limit=5"))).toThrow("takes no limit");
  expect(() => described("POST", path, none, { head: "a" })).toThrow("required property 'base'");
  expect(() => described("GET", path, none)(200, [{ made_up: 1 }])).toThrow("no field");
  expect(() => described("GET", path, none)(200, [{ number: "7" }])).toThrow("must be integer");
});

test("an idle pull request costs none of the rate limit, long lists are read whole, and a limit is waited out", async () => {
  const project = githubProject();
  const { colibri, done, land, propose, pullOf, prompts, holds } = await setUp(project);
  const task = await done(["write: a.txt a"]);
  const number = await propose(task);
  for (let count = 0; count < 100; count++) project.comment("bot[bot]", number, "Noise");
  project.comment("writer", number, "On the second page");
  await holds(task, 2);
  expect((await prompts(task)).at(-1)).toContain("On the second page");
  await colibri.call("pull.refresh");
  project.log.length = 0;
  await colibri.call("pull.refresh");
  expect(new Set(project.log)).toEqual(new Set([304]));

  project.limit(Date.now() + 3_600_000);
  project.log.length = 0;
  await colibri.call("pull.refresh");
  await colibri.call("pull.refresh");
  expect(await land(task.id, "--pr")).toMatchObject([
    { state: "refused", detail: expect.stringContaining("rate limit") },
  ]);
  expect([project.log, (await pullOf(task)).problem]).toEqual([[403], undefined]);
});

test("no round starts once the rounds have cost their cap", async () => {
  const project = githubProject();
  const { config: top, env } = withAgent(chatModel([{ text: "ok" }]), "test");
  const { colibri, done, propose, holds, pullOf } = await setUp(project, { top, env, forge: "rounds_usd = 0.004" });
  const task = await done(["write: a.txt a", "model: before", "---", "model: one round"], { agent: "coder" });
  const number = await propose(task);
  project.comment("writer", number, "First");
  await holds(task, 2);
  project.comment("writer", number, "Second");
  await colibri.call("pull.refresh");
  expect(await pullOf(task)).toMatchObject({ rounds: 1, problem: expect.stringContaining("forge.rounds_usd") });
});

test("its commits are signed, a base that was merged into it is no change of the task's, and landing it here closes it", async () => {
  const project = githubProject();
  const { repo, clone, done, land, propose, push, reply, holds, changed } = await setUp(project);
  const key = join(scratch(), "key");
  await Bun.$`ssh-keygen -q -t ed25519 -N "" -f ${key}`;
  for (const setting of [
    ["commit.gpgSign", "true"],
    ["gpg.format", "ssh"],
    ["user.signingKey", key],
  ])
    git(repo, "config", ...setting);
  const task = await done(["write: a.txt a"]);
  const number = await propose(task);
  expect(git(clone(), "cat-file", "commit", `origin/${task.branch}`)).toContain("BEGIN SSH SIGNATURE");
  const moved = push("main", { "other.txt": "" });
  git(clone(), "checkout", "--quiet", task.branch);
  git(clone(), "merge", "--quiet", "--no-edit", moved);
  git(clone(), "push", "--quiet");
  await holds(task, 2);
  expect((await reply(task, "write: b.txt b")).changes.paths).toEqual(["a.txt", "b.txt"]);
  await holds(task, 3);
  expect(changed(task)).toEqual(["a.txt", "b.txt"]);
  expect(await land(task.id)).toMatchObject([{ state: "landed" }]);
  await until(() => project.pull(number).state === "closed");
});

test("a pull request that is stacked on rejected work waits, and goes on without it after a retry", async () => {
  const project = githubProject();
  const { colibri, done, propose, holds, changed, pullOf } = await setUp(project);
  const first = await done(["write: a.txt a"]);
  const second = await done(["write: b.txt b"], { dependsOn: [first.id] });
  const number = await propose(second);
  await colibri.cli("reject", first.id);
  await until(async () => (await pullOf(second)).problem?.includes(`colibri retry ${second.id}`));
  await colibri.call("task.retry", { id: second.id });
  await holds(second, 2);
  expect([project.pull(number).base, changed(second)]).toEqual(["main", ["b.txt"]]);
});
