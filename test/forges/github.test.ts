import { expect, test } from "bun:test";
import { described } from "./description.ts";
import { githubProject } from "./github.ts";
import { setUp, testTheLoop } from "./loop.ts";

testTheLoop(githubProject);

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
