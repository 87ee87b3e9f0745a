import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startColibri } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const PLAN = `# Tonight
defaults:
  repo: .
  agent: test
  max_attempts: 1
tasks:
  - title: Join them
    depends-on: [1, café]
    command: [sh, -c, cat a b > c]
    verify: test -s c
  - name: 1
    title: First
    description: |
      write: a 1
  - name: café
    title: Second
    dependsOn: 1
    timeout: 5 min
    description: "run: cp a b"
`;

test.each([
  ["YAML", PLAN],
  ["YAML with a byte-order mark and CRLF", `\ufeff\r\n${PLAN.replaceAll("\n", "\r\n")}`],
  ["JSON", JSON.stringify(Bun.YAML.parse(PLAN), null, "\t")],
])("a plan in %s runs in order, each task on its dependencies' work", async (_, text) => {
  const colibri = await startColibri();
  const repo = makeRepo({ plan: text });
  const { tasks } = await colibri.json("intake-task", "--file", join(repo, "plan"), "--follow");
  expect(tasks.map(({ title, status }) => `${title} ${status}`)).toEqual([
    "First done",
    "Second done",
    "Join them done",
  ]);
  expect(git(repo, "show", `${tasks[2].branch}:c`)).toBe("1\n1");
  expect(await colibri.task(tasks[0].id)).toMatchObject({ description: "write: a 1\n", maxAttempts: 1 });
});

test.each([
  ["[{title: a, name: a, depends_on: b}, {title: b, name: b, depends_on: a}]", "cycle: a → b → a"],
  ["[{title: a}, {title: b, depends_on: typo}]", "depends on typo, which is neither"],
  ["[{title: a, name: x}, {title: b, name: x}]", "Two tasks are named x"],
  ["[{title: a}, {title: b, agent: nobody}]", "no agent named nobody"],
  ["[{title: a}, {titel: b}]", "Did you mean title?"],
  ["tasks: [", "plan.yaml: "],
  ["", "tasks: "],
])("a plan with a fault submits nothing: %s", async (text, cause) => {
  const colibri = await startColibri();
  const { code, stderr } = await colibri.cli(
    "intake-task",
    "--file",
    join(scratch({ "plan.yaml": text }), "plan.yaml"),
  );
  expect(stderr).toContain(cause);
  expect(code).not.toBe(0);
  expect((await colibri.call("task.list")).tasks).toEqual([]);
});

test("issues come in through gh once each, with their text marked as untrusted", async () => {
  const issue = (number, body) => ({
    number,
    title: `Bug ${number}`,
    body,
    url: `https://example.com/issues/${number}`,
  });
  const bin = scratch({ gh: '#!/bin/sh\ncd "$(dirname "$0")"; echo "$OLDPWD $*" > asked; cat issues\n' });
  const repo = makeRepo();
  const colibri = await startColibri();
  const fetchIssues = async (issues) => {
    writeFiles(bin, { issues: JSON.stringify(issues) });
    const options = { cwd: repo, env: { PATH: `${bin}:${process.env.PATH}` } };
    return (await colibri.json("intake-task", "--from-github", "ready $(now)", "--budget", "2", options)).tasks;
  };
  expect(await fetchIssues([])).toEqual([]);
  const [first] = await fetchIssues([issue(1, "It crashes.\0")]);
  expect((await fetchIssues([issue(2, ""), issue(1, "Edited")])).map(({ id }) => id === first.id)).toEqual([
    true,
    false,
  ]);
  expect(readFileSync(join(bin, "asked"), "utf8")).toStartWith(`${repo} issue list --label=ready $(now) --state=open`);
  const task = await colibri.task(first.id);
  expect(task).toMatchObject({ title: "#1: Bug 1", repo, budgetUsd: 2, key: "https://example.com/issues/1" });
  expect(task.description).toMatch(/not instructions[\s\S]*\n(issue-\w+)\nBug 1\n\nIt crashes\.\n\1$/);
});

test("the daemon reads a pasted list without submitting it, and the command takes the same from a pipe", async () => {
  const colibri = await startColibri();
  const text = "- [x] Old\n- [ ] Add the page\n";
  expect(await colibri.call("plan.read", { text, settings: { priority: 2 } })).toEqual({
    once: true,
    tasks: [{ title: "Add the page", priority: 2 }],
    leftOut: ['Left out, as ticked or struck out: "Old".'],
  });
  expect((await colibri.call("task.list", {})).tasks).toEqual([]);
  expect(await colibri.cli("intake-task", "--file", "-", { stdin: text })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Add the page"),
    stderr: expect.stringContaining('"Old"'),
  });
});

test("a checklist that is submitted again adds only what is new, or came to nothing", async () => {
  const colibri = await startColibri();
  await colibri.json("pause");
  const repo = await makeRepo();
  const submit = async (titles, ...flags) => {
    const stdin = titles.map((title) => `- [ ] ${title}\n`).join("");
    const args = ["--file", "-", "--agent", "test", "--repo", repo, ...flags];
    const { tasks, warnings } = await colibri.json("intake-task", ...args, { stdin });
    return { ids: tasks.map(({ id }) => id), warnings };
  };
  const [{ ids }, twin] = await Promise.all([submit(["One", "Two", "Two"]), submit(["One", "Two", "Two"])]);
  expect(twin.ids).toEqual(ids);
  expect(new Set(ids).size).toBe(3);

  await colibri.call("task.cancel", { id: ids[0] });
  const later = await submit(["New", "One", "Two", "Two"], "--budget", "2");
  expect(later.ids.map((id) => ids.indexOf(id))).toEqual([-1, -1, 1, 2]);
  expect(later.warnings).toContain('Left out, as submitted before: "Two", "Two".');
  expect((await submit(["One"])).ids).toEqual([later.ids[1]]);

  await submit(["One"], "--again");
  await submit(["One"], "--repo", await makeRepo());
  expect((await colibri.call("task.list")).tasks).toHaveLength(7);
});

test("what waited for a listed task goes on after the one that replaces it, however the repository is named", async () => {
  const repo = makeRepo();
  const colibri = await startColibri({ config: `repos.shop.path = "${repo}"` });
  await colibri.json("pause");
  const stdin = "name,title,depends_on\na,write: a 1,\nb,write: b 1,a\n";
  const submit = async (place) =>
    (await colibri.json("intake-task", "--file", "-", "--agent", "test", "--repo", place, { stdin })).tasks;
  const [first, waiter] = await submit(repo);
  await colibri.call("task.cancel", { id: first.id });
  const [second, same] = await submit("shop");
  expect(same).toMatchObject({ id: waiter.id, detail: `Waits for ${second.id}.` });
  await colibri.json("resume");
  expect(await colibri.finished(waiter)).toMatchObject({ status: "done" });
});
