import { afterAll, beforeAll, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { commit, git } from "../support/repo.ts";
import { startGitea } from "./gitea.ts";
import { setUp, testTheLoop } from "./loop.ts";

let gitea = null;
beforeAll(async () => {
  gitea = await startGitea();
});
afterAll(() => gitea.stop());

testTheLoop(() => gitea.project());

test("the content of an LFS file is pushed with its pull request", async () => {
  const { repo, done, propose, shown, clone } = await setUp(await gitea.project());
  git(repo, "lfs", "install", "--local", "--skip-repo");
  commit(repo, { ".gitattributes": "*.bin filter=lfs -text\n" });
  git(repo, "push", "--quiet", "origin", "main");
  const task = await done(["write: big.bin many bytes"]);
  await propose(task);
  expect(shown(task, "big.bin")).toStartWith("version https://git-lfs");
  git(clone(), "lfs", "install", "--local", "--skip-repo");
  git(clone(), "checkout", "--quiet", task.branch);
  expect(readFileSync(join(clone(), "big.bin"), "utf8")).toBe("many bytes\n");
});

test("from a fork, whose owner may not ask who can write, no comment is acted on and the operator is told", async () => {
  const project = await gitea.project();
  const { colibri, repo, done, propose, pullOf } = await setUp(project, { env: { FORGE_TOKEN: gitea.tokens.reader } });
  git(repo, "remote", "add", "mine", await project.fork());
  const task = await done(["write: a.txt a"]);
  const number = await propose(task, "--remote", "mine");
  expect(await project.pull(number)).toMatchObject({ owner: "reader", base: "main" });
  await project.comment("writer", number, "Change it");
  await colibri.call("pull.refresh");
  expect(await pullOf(task)).toMatchObject({
    rounds: 0,
    problem: expect.stringContaining("cannot tell whether writer"),
  });
});
