import { expect, test } from "bun:test";
import { candidate, only } from "../candidates/shop.ts";
import { git } from "../support/repo.ts";
import { until } from "../support/until.ts";
import { githubProject } from "./github.ts";
import { setUp } from "./loop.ts";

/** A task with two candidates, of which `a` is chosen. Each writes a file of its own name. */
async function contest() {
  const top = ["a", "b"].map((name) => `[agents.${name}]\nharness = "test"\nenv.WHO = "${name}"`).join("\n");
  const shop = await setUp(githubProject(), { top });
  const steps = [only("a", "echo a > a.txt"), only("b", "seq 9 > b.txt"), "---", "say: ok"];
  const task = await shop.done(steps, { agent: undefined, candidates: ["a", "b"] });
  expect(task.agent).toBe("a");
  return {
    ...shop,
    task,
    choose: (name) => shop.colibri.cli("choose", task.id, name),
    /** Each file that any commit on these branches of the forge adds to main. */
    published: (branches = "--remotes") =>
      git(shop.clone(), "log", "--format=", "--name-only", branches, "^origin/main").split("\n").filter(Boolean),
  };
}

test("of a task's candidates, only the one that was chosen last is published", async () => {
  const { colibri, project, task, choose, propose, published } = await contest();
  for (const name of ["a", "b"]) {
    const { stderr } = await colibri.cli("land", candidate(task, name).id, "--pr");
    expect(stderr).toContain(`It is a try at task ${task.id}`);
  }
  expect(published()).toEqual([]);
  expect((await choose("b")).code).toBe(0);
  const { title, body } = project.pull(await propose(task));
  expect(published()).toEqual(["b.txt"]);
  expect(title + body).not.toContain(candidate(task, "a").id);
});

test("a rejection frees the choice only once its pull request is closed", async () => {
  const { colibri, project, task, choose, propose } = await contest();
  await propose(task);
  project.limit(Date.now() + 3_600_000);
  await colibri.cli("reject", task.id);
  expect((await choose("b")).stderr).toContain("is in a pull request");
});

test("a choice stands while its pull request is open, and the next one's has none of its commits", async () => {
  const { colibri, project, task, choose, propose, published, reply, pullOf, refreshUntil, whyNot } = await contest();
  const first = await propose(task);
  expect((await choose("b")).stderr).toContain("is in a pull request");
  // A revision that is held back leaves the pull request open, with the earlier one in it.
  await reply(task, "write: more.txt more\nend: partial Half of it.");
  expect((await choose("b")).stderr).toContain("is in a pull request");

  project.edit(first, { state: "closed" });
  await refreshUntil(async () => (await whyNot(task)) === "rejected");
  expect((await choose("b")).code).toBe(0);
  const second = await propose(task);
  const { branch } = await pullOf(task);
  expect([second, published(`origin/${branch}`)]).toEqual([first + 1, ["b.txt"]]);

  // The same choice goes on with its own branch.
  await colibri.cli("reject", task.id);
  await until(async () => !(await pullOf(task)));
  expect((await choose("b")).code).toBe(0);
  await propose(task);
  expect([(await pullOf(task)).branch, published(`origin/${branch}`)]).toEqual([branch, ["b.txt"]]);
});
