import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { commit, git } from "../support/repo.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { morning, read, tip } from "../work/morning.ts";

const RULE = "vault/** filter=git-crypt diff=git-crypt\n";
const OLD = "the old hidden-word, at length\n";

/** Every object that the repository has, whether or not any branch leads to it. */
const everything = (repo) => git(repo, "cat-file", "--batch-all-objects", "--batch");
const decrypted = (repo, file) => git(repo, "cat-file", "--filters", file);

async function withCrypt(settings = "staging = false") {
  const night = await morning({ settings: `marking_time = "0s"\n${settings}` });
  git(night.repo, "crypt", "init");
  commit(night.repo, { ".gitattributes": RULE, "vault/old.txt": OLD });
  return night;
}

function withRemote(repo) {
  const remote = scratch();
  git(remote, "init", "--quiet", "--bare");
  git(repo, "remote", "add", "origin", `file://${remote}`);
  return remote;
}

test("git-crypt: agents and checks see plain text, and the repository never does", async () => {
  const { colibri, repo, done, reply, land, settled } = await withCrypt('history = "rebase"');
  const steps = [
    "run: git status --porcelain >$TMPDIR/status; test ! -s $TMPDIR/status && echo CLEAN",
    "run: git checkout -qb side && echo side hidden-word >vault/side.txt && git add . && git commit -qm Side && git checkout -q -",
    "run: echo first hidden-word >vault/new.txt && git add . && git commit -qm First",
    "run: echo more hidden-word >>vault/old.txt",
  ];
  const task = await done(steps, { verify: "grep -q first vault/new.txt && grep -q 'the old' vault/old.txt" });
  expect(await colibri.output(task.id)).toContain("CLEAN");
  const next = await reply(task, "write: vault/new.txt first and second hidden-word");
  expect(git(repo, "merge-base", task.head, next.head)).toBe(task.head);
  expect(await settled()).toMatchObject([{ state: "green", tasks: [task.id] }]);
  commit(repo, { "vault/mine.txt": "my hidden-word\n" });
  expect(await land(task.id)).toMatchObject([{ state: "landed" }]);
  expect([read(repo, "vault/new.txt"), read(repo, "vault/old.txt")]).toEqual([
    "first and second hidden-word\n",
    `${OLD}more hidden-word\n`,
  ]);
  expect(git(repo, "status", "--porcelain")).toBe("");
  expect(everything(repo)).not.toContain("hidden-word");
});

test("git-crypt: a checkpoint is encrypted, and so is a push that was approved", async () => {
  const { colibri, repo, start } = await withCrypt();
  const remote = withRemote(repo);
  const task = await start([
    "write: vault/new.txt a hidden-word",
    "run: git add . && git commit -qm New",
    "run: git push origin HEAD:shared",
    "write: vault/later.txt later hidden-word",
    `run: ${WAIT_FOR_RELEASE}`,
  ]);
  await colibri.reaches(task, { reason: "approval" });
  await colibri.call("approval.decide", {
    id: (await colibri.call("approval.list")).approvals[0].id,
    decision: "approve",
  });
  await colibri.blocked(task);
  await colibri.call("task.cancel", { id: task.id });
  const { branch } = await colibri.finished(task);
  expect(decrypted(repo, `${tip(remote, "shared")}:vault/new.txt`)).toBe("a hidden-word");
  expect(decrypted(repo, `${branch}:vault/later.txt`)).toBe("later hidden-word");
  expect(everything(repo) + everything(remote)).not.toContain("hidden-word");
});

test("git-crypt: the operator's commits on a task's branch are built on, and are not encrypted twice", async () => {
  const { repo, done, reply } = await withCrypt();
  const task = await done(["write: a.txt a"]);
  commit(repo, { "vault/old.txt": "by hand\n" });
  const tree = git(repo, "commit-tree", "HEAD^{tree}", "-p", task.branch, "-m", "By hand");
  git(repo, "update-ref", `refs/heads/${task.branch}`, tree);
  await reply(task, "run: cp vault/old.txt vault/copy.txt");
  expect(["old", "copy"].map((name) => decrypted(repo, `${task.branch}:vault/${name}.txt`))).toEqual([
    "by hand",
    "by hand",
  ]);
});

test("git-crypt: editing the attributes publishes nothing, and waits for the operator", async () => {
  const { colibri, repo, start, done, whyNot } = await withCrypt();
  const removed = await done(["run: rm .gitattributes && git add --renormalize .; echo a hidden-word >vault/new.txt"]);
  const extended = await done([
    "run: mkdir more; echo b hidden-word >more/b; git add .; git commit -qm B; echo 'more/* filter=git-crypt' >>.gitattributes",
  ]);
  expect([await whyNot(removed), await whyNot(extended)]).toEqual(["needs_grant", "needs_grant"]);
  const moved = await colibri.finished(start(["run: mv vault/old.txt public.txt"]));
  expect(moved).toMatchObject({
    reason: "save_failed",
    detail: expect.stringContaining("public.txt is the plain text"),
  });
  expect(everything(repo)).not.toContain("hidden-word");
});

test("git-crypt: a locked checkout shows nothing, and refuses a file until it is unlocked", async () => {
  const { colibri, repo, start, done, reply } = await withCrypt();
  const earlier = await done(["write: vault/early.txt early hidden-word"]);
  const key = join(scratch(), "key");
  git(repo, "crypt", "export-key", key);
  git(repo, "crypt", "lock");
  const task = await colibri.finished(
    start(["run: grep -c GITCRYPT vault/old.txt", "write: vault/new.txt a hidden-word"]),
  );
  expect(task).toMatchObject({ status: "failed", reason: "save_failed", detail: expect.stringContaining("Unlock") });
  expect(await colibri.output(task.id)).toStartWith("1\n");
  git(repo, "crypt", "unlock", key);
  await colibri.call("task.retry", { id: task.id });
  expect(decrypted(repo, `${(await colibri.finished(task)).branch}:vault/new.txt`)).toBe("a hidden-word");
  await done(["write: b.txt b"], { dependsOn: [earlier.id], verify: "grep -q 'early hidden' vault/early.txt" });
  await reply(earlier, "write: c.txt c");
  expect(decrypted(repo, `${earlier.branch}:vault/early.txt`)).toBe("early hidden-word");
  expect(everything(repo)).not.toContain("hidden-word");
});

test("git-crypt: work that is older than its rule does not land", async () => {
  const { repo, done, land } = await withCrypt();
  const task = await done(["write: late/a.txt a"]);
  const head = commit(repo, { ".gitattributes": `${RULE}late/** filter=git-crypt\n` });
  expect(await land(task.id)).toMatchObject([
    { state: "refused", detail: expect.stringContaining(`colibri reject ${task.id}`) },
  ]);
  expect(tip(repo)).toBe(head);
});

test("only a filter that the repository uses runs, and as the user's own copy of its script", async () => {
  const marks = scratch();
  const files = { ".gitattributes": "*.up filter=upper\n", "upper.sh": "#!/bin/sh\ntr a-z A-Z\n" };
  const { repo, done, whyNot } = await morning({ files });
  git(repo, "config", "filter.upper.clean", "./upper.sh");
  for (const kind of ["clean", "smudge"]) git(repo, "config", `filter.other.${kind}`, `touch ${marks}/other; cat`);
  const task = await done([
    `run: echo 'touch ${marks}/script' >>upper.sh; echo '* filter=other' >>.gitattributes; echo a >a.up; echo b >b.txt`,
  ]);
  expect(["a.up", "b.txt"].map((file) => git(repo, "show", `${task.branch}:${file}`))).toEqual(["A", "b"]);
  expect(["other", "script"].filter((name) => existsSync(join(marks, name)))).toEqual([]);
  expect(await whyNot(task)).toBe("needs_grant");
});

test("LFS: a pointer lands, its object is stored and pushed, and checks see the content", async () => {
  const { repo, done, land } = await morning({ files: { ".gitattributes": "*.bin filter=lfs -text\n" } });
  git(repo, "lfs", "install", "--local", "--skip-repo");
  const remote = withRemote(repo);
  const raw =
    "echo raw bytes >raw.bin; git update-index --add --cacheinfo 100644,$(git hash-object -w --no-filters raw.bin),raw.bin; git commit -qm Raw; git update-index --assume-unchanged raw.bin";
  const task = await done(["write: big.bin many bytes", `run: ${raw}`], {
    verify: "grep -q many big.bin && grep -q 'raw bytes' raw.bin",
  });
  await land(task.id, "--push");
  expect(everything(repo)).not.toMatch(/(many|raw) bytes/);
  for (const [file, text] of [
    ["big.bin", "many bytes\n"],
    ["raw.bin", "raw bytes\n"],
  ]) {
    const oid = Bun.SHA256.hash(text, "hex");
    expect([git(remote, "show", `main:${file}`).includes(oid), read(repo, file)]).toEqual([true, text]);
    expect(readFileSync(join(remote, "lfs/objects", oid.slice(0, 2), oid.slice(2, 4), oid), "utf8")).toBe(text);
  }
});

test("git-crypt: a secret may be edited where it is, and not be quoted elsewhere", async () => {
  const { colibri, repo } = await withCrypt();
  commit(repo, { "vault/app.yml": "password: planted-7f3k9q2m\nnote: hidden-word\n" });
  const edited = await colibri.shell("echo port: 1 >>vault/app.yml; git commit -qam 'Add a port'", { repo });
  expect(edited).toMatchObject({ status: "done", revision: { message: "Add a port" } });
  const unlisted = await colibri.shell("rm .gitattributes; echo port: 2 >>vault/app.yml", { repo });
  expect(decrypted(repo, `${unlisted.branch}:vault/app.yml`)).toContain("planted-7f3k9q2m");
  const quoted = await colibri.shell("head -1 vault/app.yml >notes.txt", { repo });
  expect(quoted).toMatchObject({ reason: "blocked", detail: expect.stringContaining("password in notes.txt") });
  expect(await colibri.shell("cp vault/app.yml app.yml", { repo })).toMatchObject({ reason: "save_failed" });
  expect(everything(repo)).not.toMatch(/planted-7f3k9q2m|hidden-word/);
});

test("a copied secret may go into an encrypted file, and not into an LFS file", async () => {
  const { colibri, repo } = await withCrypt('staging = false\ncopy = [".env"]');
  commit(repo, { ".gitattributes": `${RULE}*.bin filter=lfs -text\n` });
  writeFiles(repo, { ".env": "API_KEY=planted-7f3k9q2m\n" });
  const task = await colibri.shell(". ./.env; echo $API_KEY >vault/new.txt; echo key $API_KEY >a.bin", { repo });
  expect(task.detail).toContain("encrypted files: API_KEY in a.bin.COLIBRI_WITHHELD_API_KEY. They");
  expect(decrypted(repo, `${task.branch}:vault/new.txt`)).toBe("planted-7f3k9q2m");
  expect(Bun.spawnSync(["grep", "-r", "planted-7f3k9q2m", ".git"], { cwd: repo }).exitCode).toBe(1);
});
