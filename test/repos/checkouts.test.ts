import { expect, test } from "bun:test";
import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { startColibri } from "../support/colibri.ts";
import { commit, git, makeRepo } from "../support/repo.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const LFS_RULE = { ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n" };

function clone(origin, ...flags) {
  git(origin, "config", "uploadpack.allowFilter", "true");
  git(origin, "config", "uploadpack.allowAnySHA1InWant", "true");
  const path = join(scratch(), "clone");
  git(origin, "clone", "--quiet", ...flags, `file://${origin}`, path);
  return path;
}

/** Three commits, with a tag on the second. */
function withHistory() {
  const repo = makeRepo({ "a.txt": "one\n", "lib/b.txt": "one\n" });
  commit(repo, { "a.txt": "two\n", "lib/b.txt": "two\n" });
  git(repo, "tag", "--annotate", "--message", "Release", "v2.3.1");
  commit(repo, { "a.txt": "three\n" });
  return repo;
}

async function expectLands(colibri, repo, params) {
  const verify = "git describe --tags | grep ^v2.3.1- && test $(git diff --name-only origin/main...HEAD) = new.txt";
  const task = await colibri.shell("echo new > new.txt", { repo, verify, ...params });
  expect(task).toMatchObject({ status: "done", result: "checked" });
  expect(await colibri.cli("land", task.id)).toMatchObject({ code: 0 });
  expect(git(repo, "show", "main:new.txt")).toBe("new");
}

test("a workspace has the tags and the target, here and on its remote, and no other branch", async () => {
  const colibri = await startColibri();
  const repo = clone(withHistory());
  git(repo, "branch", "private");
  git(repo, "config", "remote.origin.url", "https://me:planted@forge.example.com/shop.git");
  const script =
    "git fetch -q origin && ! git push origin HEAD:main 2> /dev/null && git for-each-ref --format='%(refname:short)'; git config remote.origin.url";
  const task = await colibri.shell(script, { repo });
  expect(task.result).toBe("no_changes");
  expect(task.output.split("\n")).toEqual([
    ...[`colibri/${task.id}`, "main", "origin/HEAD", "origin/main", "v2.3.1"],
    ...["https://forge.example.com/shop.git", ""],
  ]);
  git(repo, "tag", "v3");
  expect((await colibri.shell("git describe --tags", { repo })).output).toBe("v3\n");
});

test.each([
  ["with no remote", withHistory],
  ["without old files", () => clone(withHistory(), "--filter=blob:none")],
  ["without old trees", () => clone(withHistory(), "--filter=tree:0")],
  ["that is partial and sparse", () => clone(withHistory(), "--filter=blob:none", "--sparse")],
  ["that is partial and shallow", () => clone(withHistory(), "--filter=blob:none", "--depth=2")],
  ["that is bare", () => clone(withHistory(), "--bare")],
])("work is checked in and lands on a clone %s", async (_, make) => {
  const colibri = await startColibri();
  await expectLands(colibri, make());
  expect(await colibri.cli("gc")).toMatchObject({ code: 0 });
  expect(await colibri.cli("backup", join(scratch(), "backup.tar.gz"))).toMatchObject({ code: 0 });
});

test("worktrees around a bare repository share its section of the config", async () => {
  const top = scratch({ ".git": "gitdir: ./.bare\n" });
  renameSync(clone(withHistory(), "--bare"), join(top, ".bare"));
  git(top, "worktree", "add", "--quiet", "main", "main");
  const colibri = await startColibri({ config: `[repos.shop]\npath = "${top}"\nenv.SHOP = "open"` });
  for (const repo of ["shop", join(top, "main")])
    expect((await colibri.shell("echo $SHOP", { repo })).output).toBe("open\n");
  await expectLands(colibri, top);
  expect(existsSync(join(top, "main/new.txt"))).toBe(true);
});

test("what the user ignores outside the tree is not work", async () => {
  const colibri = await startColibri();
  writeFiles(colibri.env.HOME, { ".config/git/ignore": "__pycache__/" });
  const repo = makeRepo();
  writeFiles(repo, { ".git/info/exclude": "scratch/\n" });
  const script = "mkdir __pycache__ scratch && touch __pycache__/a scratch/b c && git status --short";
  expect(await colibri.shell(script, { repo })).toMatchObject({ output: "?? c\n", changes: { paths: ["c"] } });
});

test("a file that only git's own conversions would change is not work", async () => {
  const colibri = await startColibri();
  const repo = makeRepo({ "old.txt": "a\r\nb\r\n", "mixed.bat": "a\r\nb\n", "edited.txt": "a\n" });
  writeFiles(repo, { ".gitattributes": "*.txt text eol=lf\n*.bat text eol=crlf\n" });
  git(repo, "add", ".gitattributes");
  git(repo, "commit", "--quiet", "--message", "Rule on line ends");
  const task = await colibri.shell("touch -d tomorrow *; echo b >> edited.txt", { repo });
  expect(task.changes.paths).toEqual(["edited.txt"]);
});

test("the user's line ends apply, and are not committed", async () => {
  const colibri = await startColibri();
  const repo = makeRepo({ "a.txt": "a\n" });
  git(repo, "config", "core.autocrlf", "true");
  const task = await colibri.shell("cat a.txt; printf 'b\\r\\n' >> a.txt", { repo });
  expect([task.output, git(repo, "show", `${task.branch}:a.txt`)]).toEqual(["a\r\n", "a\nb"]);
});

test("LFS files have their content, and a changed one lands as LFS", async () => {
  const colibri = await startColibri();
  const repo = makeRepo(LFS_RULE);
  git(repo, "lfs", "install", "--local", "--skip-repo");
  const large = "weights ".repeat(30_000);
  commit(repo, { "model.bin": large, "kept.bin": "kept" });
  expect(git(repo, "show", "HEAD:model.bin")).toContain("oid sha256:");
  const verify = `test $(wc -c < model.bin) = ${large.length + 5}`;
  const task = await colibri.shell("cat kept.bin; touch -d tomorrow kept.bin; echo more >> model.bin", {
    repo,
    verify,
  });
  expect(task).toMatchObject({ result: "checked", output: "kept", changes: { paths: ["model.bin"] } });
  expect(await colibri.cli("land", task.id)).toMatchObject({ code: 0 });
  expect(readFileSync(join(repo, "model.bin"), "utf8")).toBe(`${large}more\n`);
  expect(git(repo, "lfs", "fsck")).toContain("OK");
});

test("LFS content that the checkout lacks is named, with the remedy", async () => {
  const colibri = await startColibri();
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize 9\n`;
  const repo = makeRepo({ ...LFS_RULE, "model.bin": pointer });
  expect((await colibri.cli("doctor", "--repo", repo)).stdout).toContain("model.bin. To get it: git lfs pull");
});

test("a package of a monorepo is set up, worked on and checked in its own directory", async () => {
  const repo = makeRepo({ "apps/store/name": "store", "apps/blog/name": "blog", ".gitignore": "made\n" });
  const section = (name) =>
    `[repos.${name}]\npath = "${repo}/apps/${name}"\nsetup = "cp name made"\nverify = "grep ${name} made new"\n`;
  const colibri = await startColibri({ config: section("store") + section("blog") });
  for (const [name, spelt] of [
    ["store", "store"],
    ["blog", join(repo, "apps/blog")],
  ]) {
    const task = await colibri.shell("cp made new", { repo: spelt });
    expect(task).toMatchObject({ result: "checked", repo, changes: { paths: [`apps/${name}/new`] } });
  }
  expect((await colibri.shell("touch top", { repo })).result).toBe("unchecked");
});

test("an agent in a package is not told that a sound check fails already", async () => {
  const repo = makeRepo({ "web/name": "web" });
  const colibri = await startColibri({ config: `[repos.web]\npath = "${repo}/web"\nverify = "grep web name"` });
  const task = await colibri.finished(colibri.script(["write: new x"], { repo: "web" }));
  expect(task.result).toBe("checked");
  expect((await colibri.events(task.id)).find(({ type }) => type === "prompt").text).not.toContain("fails already");
});

test("what is sure to fail is refused at intake, with the remedy", async () => {
  const colibri = await startColibri();
  const refusalOf = (repo) => colibri.intake({ repo, command: ["true"] }).catch(({ message }) => message);
  const repo = makeRepo();
  writeFiles(repo, { "new/file": "" });
  expect(await refusalOf(join(repo, "new"))).toContain("Commit it, or name the top");
  git(repo, "branch", "colibri");
  expect(await refusalOf(repo)).toContain("git branch -m colibri");
  const origin = withHistory();
  const partial = clone(origin, "--filter=blob:none", "--sparse");
  rmSync(origin, { recursive: true });
  expect(await refusalOf(partial)).toContain("is a partial clone that lacks files");
});
