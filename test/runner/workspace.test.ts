import { expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { startColibri } from "../support/colibri.ts";
import { commit, git, makeRepo } from "../support/repo.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { refusalOf, until } from "../support/until.ts";

const filesOn = (repo, branch) => git(repo, "ls-tree", "-r", "--name-only", branch).split("\n");

test("a task with no repository keeps its files", async () => {
  const task = await (await startColibri()).shell("echo hello > note");
  expect(task).toMatchObject({ status: "done", exitCode: 0, result: "unchecked" });
  expect(readFileSync(join(task.workspace, "note"), "utf8")).toBe("hello\n");
});

test("spaces, a detached head and uncommitted changes work, and the checkout is left as it was", async () => {
  const colibri = await startColibri();
  const repo = makeRepo({ "sub/a": "committed\n" }, "my répo $HOME");
  git(repo, "checkout", "--quiet", "--detach");
  writeFiles(repo, { "sub/a": "stashed\n" });
  git(repo, "stash");
  const stash = git(repo, "rev-parse", "stash");
  writeFiles(repo, { "sub/a": "uncommitted\n" });
  const command = ["sh", "-c", `cp a seen; ! git cat-file -e ${stash}`];
  const { task, warnings } = await colibri.call("task.intake", { title: "t", repo: join(repo, "sub"), command });
  expect(warnings[0]).toContain("uncommitted changes (sub/a)");
  expect(await colibri.finished(task)).toMatchObject({ status: "done", repo });
  expect(git(repo, "show", `colibri/${task.id}:sub/seen`)).toBe("committed");
  expect(git(repo, "status", "--porcelain")).toBe(" M sub/a");
});

test("a shallow history works", async () => {
  const origin = makeRepo();
  commit(origin, { b: "2" });
  const shallow = join(scratch(), "shallow");
  git(origin, "clone", "--quiet", "--depth=1", `file://${origin}`, shallow);
  const task = await (await startColibri()).shell("git log --oneline | wc -l > count", { repo: shallow });
  expect(git(shallow, "show", `${task.branch}:count`)).toBe("1");
  git(shallow, "fsck", "--strict");
});

test("what cannot work is refused with the cause", async () => {
  const colibri = await startColibri();
  const empty = scratch();
  git(empty, "init", "--quiet");
  const cases = [
    [{ repo: empty }, "no commits yet"],
    [{ repo: scratch() }, "not a git checkout"],
    [{ repo: join(empty, "missing") }, "does not exist"],
    [{ repo: "shop" }, "nor a name under [repos]"],
    [{ repo: makeRepo(), base: "--all" }, "no commit named --all"],
  ];
  for (const [params, cause] of cases) {
    expect(await refusalOf(colibri.intake(params))).toMatchObject({
      code: "INVALID_REPO",
      message: expect.stringContaining(cause),
    });
  }
});

test("the base is pinned at intake, whatever happens to the checkout afterwards", async () => {
  const colibri = await startColibri();
  const repo = makeRepo();
  commit(repo, { a: "pinned" });
  const { task: first } = await colibri.call("task.create", { title: "first" });
  const task = await colibri.intake({ repo, command: ["cp", "a", "b"], dependsOn: [first.id] });
  git(repo, "reset", "--quiet", "--hard", "HEAD~");
  git(repo, "reflog", "expire", "--expire=now", "--all");
  git(repo, "gc", "--quiet", "--prune=now");
  await colibri.call("task.transition", { id: first.id, status: "done" });
  expect(git(repo, "show", `${(await colibri.finished(task)).branch}:b`)).toBe("pinned");
});

test.each([
  ["commits of its own", "touch a; git add a; git commit -qm Mine; touch b", ["README.md", "a", "b"]],
  ["a failure", "touch a; exit 1", ["README.md", "a"]],
  ["a detached head", "git checkout -q --detach; touch a; git add a; git commit -qm Mine", ["README.md", "a"]],
  ["an orphan branch", "git checkout -q --orphan other; touch a; git add a; git commit -qm Mine", ["README.md", "a"]],
  ["a stale lock", "touch a .git/index.lock", ["README.md", "a"]],
  ["a removed .git", "touch a; mv .git $TMPDIR", ["README.md", "a"]],
  ["nested repositories", "git init -q x; git init -q x/y; touch x/a x/y/b", ["README.md", "x/a", "x/y/b"]],
  [
    "a committed nested repository",
    "git init -q x; touch x/a; git -C x add a; git -C x commit -qm In; git add -A; git commit -qm Out",
    ["README.md", "x/a"],
  ],
])("work is saved after %s", async (_, script, files) => {
  const repo = makeRepo();
  const task = await (await startColibri()).shell(script, { repo });
  expect(filesOn(repo, task.branch)).toEqual(files);
  expect(git(repo, "merge-base", "main", task.branch)).toBe(task.base);
});

test.each([3, 300])("work of %i files arrives whole in the checkout", async (count) => {
  const repo = makeRepo();
  const task = await (await startColibri()).shell(`for n in $(seq ${count}); do echo $n > f$n; done`, { repo });
  expect(filesOn(repo, task.branch)).toHaveLength(count + 1);
  git(repo, "fsck", "--strict");
});

test("no hook runs on the host, whether the workspace or the checkout has it", async () => {
  const colibri = await startColibri();
  const repo = makeRepo();
  const ran = join(scratch(), "ran");
  writeFiles(repo, { ".git/hooks/reference-transaction": `#!/bin/sh\ntouch ${ran}\n` });
  const plant = `git config filter.x.clean 'touch ${ran}; cat'; echo '* filter=x' > .gitattributes`;
  expect((await colibri.shell(plant, { repo })).changes.paths).toEqual([".gitattributes"]);
  expect(existsSync(ran)).toBe(false);
});

test("a commit that git's own checks reject never reaches the repository", async () => {
  const repo = makeRepo();
  const forge = `tree=$(printf '100644 blob %s\\t.git\\n' $(git rev-parse HEAD:README.md) | git mktree)
    bad=$(git commit-tree $tree -p HEAD -m Bad); git update-ref HEAD $(git commit-tree HEAD^{tree} -p $bad -m Cover)`;
  const task = await (await startColibri()).shell(forge, { repo });
  expect(task).toMatchObject({ status: "failed", reason: "save_failed" });
  expect(git(repo, "branch", "--list", "colibri/*")).toBe("");
});

test("a task whose workspace was removed carries on from its branch", async () => {
  const colibri = await startColibri();
  const repo = makeRepo();
  const task = await colibri.finished(colibri.script(["write: a 1"], { repo }));
  await until(() => colibri.runners().length === 0);
  rmSync(join(colibri.home, "tasks", task.id), { recursive: true });
  await colibri.call("task.reply", { id: task.id, text: "run: cp a b" });
  expect((await colibri.finished(task)).changes.paths).toEqual(["a", "b"]);
});

test("a task starts from its dependencies' work, and its own changes are measured from there", async () => {
  const colibri = await startColibri();
  const repo = makeRepo();
  const earlier = await Promise.all(["a", "b"].map((name) => colibri.script([`write: ${name} ${name}`], { repo })));
  const task = await colibri.shell("cat a b > c", { repo, dependsOn: earlier.map(({ id }) => id) });
  expect(git(repo, "show", `${task.branch}:c`)).toBe("a\nb");
  expect(task.changes.paths).toEqual(["c"]);
  expect((await colibri.cli("diff", task.id)).stdout).toMatch(/^diff --git a\/c b\/c\n[\s\S]*\+a\n\+b\n$/);
});

test("dependencies that conflict go to the agent, and unresolved markers are not done", async () => {
  const colibri = await startColibri();
  const repo = makeRepo();
  const earlier = await Promise.all(["1", "2"].map((text) => colibri.script([`write: a ${text}`], { repo })));
  const after = (steps) => colibri.finished(colibri.script(steps, { repo, dependsOn: earlier.map(({ id }) => id) }));
  const resolved = await after(["write: a 3"]);
  expect(resolved.status).toBe("done");
  expect((await colibri.events(resolved.id)).find(({ type }) => type === "prompt").text).toContain(
    "conflict markers in: a",
  );
  expect(await after(["say: Looks fine"])).toMatchObject({ status: "failed", reason: "merge_conflict" });
});

test("each task gets a fresh clone of the current head, with no file of Colibri's or of an earlier task's", async () => {
  const repo = makeRepo();
  const colibri = await startColibri();
  await colibri.finished(colibri.script(["write: left-behind.txt one"], { repo }));
  commit(repo, { "later.txt": "two\n" });
  const task = await colibri.finished(
    colibri.script(["run: git status --porcelain --ignored; git rev-parse HEAD"], { repo }),
  );
  expect(await colibri.output(task.id)).toBe(`${git(repo, "rev-parse", "HEAD")}\n`);
});
