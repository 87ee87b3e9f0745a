import { expect, test } from "bun:test";
import { existsSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { startColibri } from "../support/colibri.ts";
import { commit, git, makeRepo } from "../support/repo.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { refusalOf } from "../support/until.ts";

const submodule = (repo, ...args) => git(repo, "-c", "protocol.file.allow=always", "submodule", "--quiet", ...args);
const pointer = (repo, branch, path = "my lib") => git(repo, "rev-parse", `${branch}:${path}`);

function addSubmodule(repo, path, origin) {
  submodule(repo, "add", origin, path);
  submodule(repo, "update", "--init", "--recursive");
  commit(repo, {});
}

/** A checkout with `my lib`, which has `deep`. The sandbox cannot reach the addresses of either. */
function makeNested() {
  const origin = makeRepo({ "lib.txt": "one\n", ".gitignore": "*.o\n" });
  addSubmodule(origin, "deep", makeRepo({ "deep.txt": "deep\n" }));
  commit(origin, { "lib.txt": "two\n" });
  const repo = makeRepo();
  addSubmodule(repo, "my lib", origin);
  return { repo, origin, lib: join(repo, "my lib") };
}

test("submodules are checked out at any depth, at the base's commits, and show nothing else of the user's", async () => {
  const { repo, lib } = makeNested();
  const mine = commit(lib, { "lib.txt": "not in the base\n" });
  const script = `git submodule --quiet update --init --recursive && git status --porcelain &&
    ! git -C "my lib" cat-file -e ${mine} && cat "my lib/lib.txt" "my lib/deep/deep.txt" > seen; touch "my lib/a.o"`;
  const task = await (await startColibri()).shell(script, { repo });
  expect(task).toMatchObject({ status: "done", output: "", changes: { paths: ["seen"] } });
  expect(git(repo, "show", `${task.branch}:seen`)).toBe("two\ndeep");
});

test("a shallow submodule works", async () => {
  const origin = makeRepo();
  commit(origin, { b: "2" });
  const repo = makeRepo();
  submodule(repo, "add", "--depth=1", `file://${origin}`, "lib");
  commit(repo, {});
  const task = await (await startColibri()).shell("git -C lib log --oneline | wc -l > count", { repo });
  expect(git(repo, "show", `${task.branch}:count`)).toBe("1");
});

test("what setup builds inside a submodule reaches each task, and is not work", async () => {
  const { repo } = makeNested();
  const config = `repos.app = { path = "${repo}", setup = "echo built > 'my lib/deep/out'" }`;
  const verify = "touch 'my lib/left-by-check'";
  const colibri = await startColibri({ config });
  const task = await colibri.finished(colibri.script(["run: cp 'my lib/deep/out' a"], { repo, verify }));
  expect(git(repo, "show", `${task.branch}:a`)).toBe("built");
  expect((await colibri.events(task.id)).find(({ type }) => type === "prompt").text).toContain("submodules: my lib");
  await colibri.call("task.reply", { id: task.id, text: "write: b b" });
  expect(await colibri.finished(task)).toMatchObject({ status: "done", changes: { paths: ["a", "b"] } });
});

test.each([
  ["an edit", "echo work > lib.txt", "lib.txt"],
  ["a new file", "echo work > new.txt", "new.txt"],
  ["a commit", "echo work > lib.txt; git commit -qam In; git -C .. commit -qam Out", "lib.txt"],
  ["an edit further down", "echo work > deep/deep.txt", "deep/deep.txt"],
  ["a stash", "echo work > lib.txt; git stash -q; echo work > kept.o", "kept.o"],
])("%s inside a submodule fails the task and is kept, and the rest is saved", async (_, script, file) => {
  const { repo } = makeNested();
  const colibri = await startColibri({ config: '[retention]\nworkspace_age = "0s"' });
  const task = await colibri.shell(`touch a; cd "my lib"; ${script}`, { repo });
  expect(task).toMatchObject({ status: "failed", reason: "save_failed", changes: { paths: ["a"] } });
  expect(task.detail).toContain("under: my lib");
  expect((await colibri.json("gc")).kept).toMatchObject([{ taskId: task.id }]);
  expect(readFileSync(join(task.workspace, "my lib", file), "utf8")).toBe("work\n");
});

test("an agent that undoes its work in a submodule finishes", async () => {
  const { repo } = makeNested();
  const colibri = await startColibri();
  const steps = ["write: a a", "run: cd 'my lib' && git commit -q --allow-empty -m In && git -C .. commit -qam Out"];
  const task = await colibri.finished(colibri.script(steps, { repo }));
  expect(task.reason).toBe("save_failed");
  await colibri.call("task.reply", { id: task.id, text: "run: git -C 'my lib' checkout -q HEAD~" });
  expect(await colibri.finished(task)).toMatchObject({ status: "done", changes: { paths: ["a"] } });
});

test("new files do not count where .gitmodules says to ignore them", async () => {
  const { repo } = makeNested();
  git(repo, "config", "-f", ".gitmodules", "submodule.my lib.ignore", "untracked");
  commit(repo, {});
  expect((await (await startColibri()).shell("touch 'my lib/junk'", { repo })).status).toBe("done");
});

test("moving a submodule to a commit that exists is work: it reaches dependants, and lands", async () => {
  const { repo, lib } = makeNested();
  const colibri = await startColibri();
  const moved = await colibri.shell("git -C 'my lib' checkout -q HEAD~", { repo, verify: "grep one 'my lib/lib.txt'" });
  const next = await colibri.shell("cp 'my lib/lib.txt' seen", { repo, dependsOn: [moved.id] });
  expect(next.changes.paths).toEqual(["seen"]);
  expect(git(repo, "show", `${next.branch}:seen`)).toBe("one");
  expect((await colibri.json("land", moved.id)).landings).toMatchObject([
    { state: "landed", detail: expect.stringContaining("run: git submodule update") },
  ]);
  expect(pointer(repo, "main")).toBe(git(lib, "rev-parse", "HEAD~"));
});

test("a submodule that the agent brought up to date lands once the checkout has fetched that commit", async () => {
  const { repo, origin, lib } = makeNested();
  const newer = commit(origin, { "lib.txt": "newer\n" });
  const colibri = await startColibri({ config: `repos.app = { path = "${repo}", mounts = ["${origin}"] }` });
  const update = "cd 'my lib' && git fetch -q && git checkout -q origin/main";
  const task = await colibri.shell(update, { repo, verify: "grep newer 'my lib/lib.txt'" });
  const land = async () => (await colibri.json("land", task.id)).landings[0];
  expect(await land()).toMatchObject({ state: "refused", detail: expect.stringContaining(`fetch origin ${newer}`) });
  git(lib, "fetch", "--quiet");
  expect((await land()).state).toBe("landed");
  expect(pointer(repo, "main")).toBe(newer);
});

test("a submodule that the agent adds is saved as one", async () => {
  const [repo, origin] = [makeRepo(), makeRepo({ a: "a" })];
  const colibri = await startColibri({ config: `repos.app = { path = "${repo}", mounts = ["${origin}"] }` });
  const task = await colibri.shell(`git -c protocol.file.allow=always submodule -q add ${origin} lib`, { repo });
  expect(task).toMatchObject({ status: "done", changes: { paths: [".gitmodules", "lib"] } });
  expect(pointer(repo, task.branch, "lib")).toBe(git(origin, "rev-parse", "HEAD"));
});

test("work that goes back to its agent follows a target which moved, added and removed submodules", async () => {
  const { repo, lib } = makeNested();
  addSubmodule(repo, "old", makeRepo());
  const colibri = await startColibri();
  const task = await colibri.finished(colibri.script(["write: README.md theirs"], { repo }));
  commit(lib, { "lib.txt": "three\n" });
  git(repo, "rm", "--quiet", "old");
  git(repo, "add", "my lib");
  addSubmodule(repo, "new", makeRepo({ "new.txt": "new\n" }));
  commit(repo, { "README.md": "mine\n" });
  expect((await colibri.json("land", task.id)).landings).toMatchObject([{ state: "returned" }]);
  expect((await colibri.finished(task)).reason).toBe("merge_conflict");
  await colibri.call("task.reply", { id: task.id, text: "run: cat 'my lib/lib.txt' new/new.txt > README.md" });
  expect(await colibri.finished(task)).toMatchObject({ status: "done", changes: { paths: ["README.md"] } });
  expect(git(repo, "show", `${task.branch}:README.md`)).toBe("three\nnew");
});

test("a submodule that is empty in the checkout is empty for the task, and files put there are not lost", async () => {
  const { repo } = makeNested();
  submodule(repo, "deinit", "--all");
  const colibri = await startColibri();
  const { task, warnings } = await colibri.call("task.intake", { title: "t", repo, command: ["touch", "a"] });
  expect(warnings).toEqual([expect.stringContaining("for the task: my lib")]);
  expect(await colibri.finished(task)).toMatchObject({ status: "done", changes: { paths: ["a"] } });
  expect((await colibri.shell("touch 'my lib/a'", { repo })).reason).toBe("save_failed");
});

test("a link in a submodule's place is not followed", async () => {
  const { repo, lib, origin } = makeNested();
  renameSync(lib, join(scratch(), "moved"));
  symlinkSync(origin, lib);
  const task = await (await startColibri()).shell("true", { repo });
  expect(existsSync(join(task.workspace, "my lib/lib.txt"))).toBe(false);
});

test("a submodule that lacks the base's commit is refused, with a command that mends it", async () => {
  const { repo, origin } = makeNested();
  writeFiles(origin, { "lib.txt": "newer\n" });
  git(repo, "update-index", "--cacheinfo", "160000", commit(origin, {}), "my lib");
  git(repo, "commit", "--quiet", "--message", "Pulled");
  const colibri = await startColibri();
  const { message } = await refusalOf(colibri.intake({ repo }));
  expect(Bun.spawnSync(["sh", "-c", message.split("Run: ")[1]]).success).toBe(true);
  expect((await colibri.shell("cat 'my lib/lib.txt'", { repo })).output).toBe("newer\n");
});

test("intake warns of the user's uncommitted edits inside a submodule", async () => {
  const { repo, lib } = makeNested();
  writeFiles(lib, { "lib.txt": "edited\n" });
  const { warnings } = await (await startColibri()).call("task.intake", { title: "t", repo, command: ["true"] });
  expect(warnings).toEqual([expect.stringMatching(/uncommitted changes .*my lib/)]);
});
