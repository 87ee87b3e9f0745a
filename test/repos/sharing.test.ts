import { expect, test } from "bun:test";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { diskUse } from "../../src/ground/host/disk-use.ts";
import { startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { commit, git, makeRepo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";

const MEGABYTE = 1024 * 1024;
const SETUP = `mkdir -p app/deps/lib ~/.cache/tool && head -c ${10 * MEGABYTE} /dev/zero > app/deps/big &&
  echo one | tee app/deps/lib/file ~/.cache/tool/file && sed -i s/a/edited/ app/main.t* && ln -s /etc app/deps/away`;
const FILES = { "app/main.txt": "main\n", "app/src/a.txt": "a\n", ".gitignore": "deps\n" };
const MANY = Object.fromEntries(Array.from({ length: 2000 }, (_, n) => [`many/${n % 20}/${n}`, ""]));

const configFor = (repo) => `[repos.shop]\npath = "${repo}"\nsetup = '''${SETUP}'''\n`;
const rootOf = (colibri, task) => join(colibri.home, "tasks", task.id);

test.each([
  ["what setup made", FILES],
  ["a large checkout too", { ...FILES, ...MANY }],
])("tasks share %s, and none can change what another sees", async (_, files) => {
  const repo = makeRepo(files);
  const colibri = await startColibri({ config: configFor(repo) });
  const look =
    "cat app/main.txt app/deps/lib/file ~/.cache/tool/file; git status --short; git branch --format='%(refname)'";
  const rename = (from, to) => `node -e 'fs.renameSync("${from}", ${to})'`;
  const wrecking = [
    "echo two | tee app/deps/lib/file ~/.cache/tool/file",
    rename("app/deps/lib", '"app/deps/moved"'),
    rename("/sandbox/home/.cache/tool", '"/sandbox/home/.cache/moved"'),
    "rm app/deps/big && git mv app/ shop && cat shop/deps/moved/file",
    `! ${rename("shop", '"shop/src/inner"')} 2> /dev/null && ! ls -l /proc/*/fd/ 2> /dev/null | grep -E 'mnt:|user:|-> /$'`,
  ];
  const verify = "test -e shop/src/a.txt && ! test -e app/src";
  const first = await colibri.shell(wrecking.join(" && "), { repo, verify });
  expect(first).toMatchObject({ status: "done", result: "checked" });
  expect(git(repo, "diff", "--name-status", "main", first.branch).split("\n")).toEqual([
    "R100\tapp/main.txt\tshop/main.txt",
    "R100\tapp/src/a.txt\tshop/src/a.txt",
  ]);

  commit(repo, { "app/main.txt": "newer\n" });
  const second = await colibri.shell(look, { repo });
  expect(second.output).toBe(`newer\none\none\nrefs/heads/colibri/${second.id}\nrefs/heads/main\n`);
  expect(second.result).toBe("no_changes");
  expect(await diskUse(rootOf(colibri, second))).toBeLessThan(MEGABYTE);
});

test("git stores no second copy of a shared checkout's files, and still sees an edit that keeps a file's size", async () => {
  const repo = makeRepo(Object.fromEntries(Object.keys(MANY).map((path) => [path, `${path} old`])));
  const colibri = await startColibri({ config: `[repos.shop]\npath = "${repo}"\nsetup = "touch many/*/*"\n` });
  const edit = "printf 'many/0/0 new' > many/0/0 && git add --all && git count-objects";
  const task = await colibri.shell(edit, { repo });
  expect(task.output).toMatch(/^1 objects/m);
  expect(git(repo, "diff", "--name-only", "main", task.branch)).toBe("many/0/0");
});

test("a shared workspace outlasts a pause and retention, and the gate sees the links in it", async () => {
  const repo = makeRepo({ ...FILES, ...MANY });
  const colibri = await startColibri({ config: `${configFor(repo)}[retention]\nworkspace_age = "1ms"` });
  const steps = ["run: rm app/deps/lib/file; echo mine > app/deps/new", "run: echo x > app/deps/away/planted"];
  const task = await colibri.reaches(colibri.script([...steps, "run: ls app/deps app/deps/lib"], { repo }), {
    reason: "approval",
  });
  const [{ id, needs }] = (await colibri.call("approval.list")).approvals;
  expect(needs[0].text).toContain("/etc/planted");
  await colibri.call("approval.decide", { id, decision: "deny" });
  await colibri.finished(task);
  Bun.spawnSync([
    "find",
    join(colibri.home, "warm"),
    "-maxdepth",
    "3",
    "-name",
    "ready",
    "-exec",
    "touch",
    "-d",
    "2001-01-01",
    "{}",
    "+",
  ]);
  await colibri.call("task.reply", {
    id: task.id,
    text: `run: ${WAIT_FOR_RELEASE}\nrun: cat app/deps/new app/main.txt`,
  });
  await colibri.blocked(task);
  await colibri.call("retention.sweep", {});
  await colibri.release(task);
  await colibri.reaches(task, { status: "done", attempts: 2 });
  expect(await colibri.output(task.id)).toEndWith("away\nbig\nlib\nnew\n\napp/deps/lib:\nmine\nmain\n");
});

test("a system with no overlays gets copies", async () => {
  const repo = makeRepo({ ...FILES, ...MANY });
  const bin = scratch({ unshare: "#!/bin/sh\nexit 1\n" });
  const colibri = await startColibri({ config: configFor(repo), env: { PATH: `${bin}:${process.env.PATH}` } });
  const task = await colibri.shell("git mv app shop && cat shop/deps/lib/file shop/main.txt", { repo });
  expect(task.output).toEndWith("one\nmain\n");
  expect(existsSync(join(colibri.workspaceOf(task), "shop/deps/big"))).toBe(true);
});

const FILL_CACHE = `mkdir app/deps/cache && touch app/deps/cache/CACHEDIR.TAG && head -c ${40 * MEGABYTE} /dev/zero > app/deps/cache/built`;

test.each(["notes.local", "app/deps/lib/file"])(
  "a large workspace stays when its agent wrote the ignored %s",
  async (path) => {
    const repo = makeRepo({ ...FILES, ".gitignore": "*.local\n" });
    const colibri = await startColibri({ config: configFor(repo) });
    const steps = [`run: ${FILL_CACHE}`, `write: ${path} mine`, "write: b.txt b", "---", `run: cat ${path}`];
    const task = await colibri.finished(colibri.script(steps, { repo }));
    // A sweep takes its turn after slimming.
    await colibri.call("retention.sweep", { dryRun: true });
    await colibri.call("task.reply", { id: task.id, text: "Go on" });
    await colibri.reaches(task, { status: "done", attempts: 2 });
    expect(await colibri.output(task.id)).toEndWith("mine\n");
  },
);

test("a large workspace goes once its work is safe, and its conversation carries on in a new one", async () => {
  const repo = makeRepo(FILES);
  const colibri = await startColibri({ config: configFor(repo) });
  const steps = [`run: ${FILL_CACHE}`, "write: b.txt b", "---", "run: cat b.txt app/deps/lib/file"];
  const task = await colibri.finished(colibri.script(steps, { repo }));
  await until(() => !existsSync(colibri.workspaceOf(task)));
  await colibri.call("task.reply", { id: task.id, text: "Go on" });
  await colibri.reaches(task, { status: "done", attempts: 2 });
  expect(await colibri.output(task.id)).toEndWith("b\none\n");
});

test("a large workspace stays while it has a branch or a stash that was not handed in", async () => {
  const repo = makeRepo(FILES);
  const colibri = await startColibri({ config: configFor(repo) });
  const steps = [
    `run: ${FILL_CACHE}`,
    "run: git switch -qc side && git commit -qm Side --allow-empty && git switch -q - && echo s > app/main.txt && git stash -q",
    "write: b.txt b",
  ];
  const task = await colibri.finished(colibri.script(steps, { repo }));
  // A sweep takes its turn after slimming.
  await colibri.call("retention.sweep", { dryRun: true });
  await colibri.call("task.reply", {
    id: task.id,
    text: "run: git log -1 --format=%s side; git show stash:app/main.txt",
  });
  await colibri.reaches(task, { status: "done", attempts: 2 });
  expect(await colibri.output(task.id)).toEndWith("Side\ns\n");
});

test("slimming keeps a conversation that is under ~/.local, and follows no link to a cache", async () => {
  const repo = makeRepo(FILES);
  const colibri = await startColibri({ config: configFor(repo) });
  const elsewhere = makeRepo({ "Caches/planted": "" });
  const steps = [
    FILL_CACHE,
    "mkdir -p ~/.local/share/pnpm ~/.local/share/opencode && touch ~/.local/share/opencode/opencode.db",
    `ln -s ${elsewhere} ~/Library`,
  ];
  const task = await colibri.shell(steps.join(" && "), { repo });
  const share = join(rootOf(colibri, task), "home/.local/share");
  await until(() => !existsSync(join(share, "pnpm")));
  expect(task.status).toBe("done");
  expect(existsSync(join(share, "opencode/opencode.db"))).toBe(true);
  expect(existsSync(join(elsewhere, "Caches/planted"))).toBe(true);
});

test("a task carries on from its saved work once its shared files were removed, and made again from a later commit", async () => {
  const repo = makeRepo({ ...FILES, ...MANY });
  const colibri = await startColibri({ config: configFor(repo) });
  const steps = ["write: b.txt b", "---", "run: cat app/main.txt b.txt app/deps/lib/file"];
  const task = await colibri.finished(colibri.script(steps, { repo }));
  rmSync(join(colibri.home, "warm"), { recursive: true });
  commit(repo, { "later.txt": "later\n" });
  await colibri.shell("true", { repo });

  await colibri.call("task.reply", { id: task.id, text: "Go on" });
  const again = await colibri.reaches(task, { status: "done", attempts: 2 });
  expect(again.changes.paths).toEqual(["b.txt"]);
  expect(await colibri.output(task.id)).toEndWith("main\nb\none\n");
});

test("work that could not be saved keeps its shared files in a backup", async () => {
  const repo = makeRepo({ ...FILES, ...MANY });
  const colibri = await startColibri();
  const task = await colibri.shell("echo mine > new.txt; echo broken > .git/index", { repo });
  expect(task.reason).toBe("save_failed");
  const archive = join(scratch(), "backup.tar.gz");
  expect(await colibri.cli("backup", archive)).toMatchObject({ code: 0 });
  const listed = String(Bun.spawnSync(["tar", "tf", archive]).stdout);
  for (const path of ["new.txt", "app/main.txt"]) expect(listed).toContain(`${task.id}/workspace/${path}`);
});
