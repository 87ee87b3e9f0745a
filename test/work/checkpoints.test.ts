import { describe, expect, test } from "bun:test";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PROGRAMS, startWith } from "../harnesses/programs.ts";
import { WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { actionsOn, closing, filesOn, morning, read, subjectsOn } from "./morning.ts";

const STATE = "git status --porcelain; git rev-parse HEAD; git for-each-ref; git stash list; git diff --cached";
/** These keep their notes in home, which outlasts the workspace. */
const SCRIPTS = {
  remember: "#!/bin/sh\ncat > ~/before",
  compare: "#!/bin/sh\ndiff ~/before -",
  once: "#!/bin/sh\n! mkdir ~/paused",
};

describe.each(["pi", "claude", "codex"])("%s", (harness) => {
  const { shell } = PROGRAMS[harness];

  test("a debugging edit that is parked and then undone never lands, and nor does its dump", async () => {
    const { colibri } = await startWith(harness, [
      shell("echo 'AUTH = False' > app.py; head -c 2000000 /dev/urandom > dump.bin"),
      shell("git checkout -- app.py; rm dump.bin; echo fixed > fix.py"),
      closing(),
    ]);
    const repo = makeRepo({ "app.py": "AUTH = True\n" });
    const { id } = await colibri.intake({ repo, verify: "true", budgetUsd: 0.001 });
    const parked = await colibri.reaches({ id }, { status: "waiting", reason: "budget", branch: `colibri/${id}` });
    expect(parked).toMatchObject({ ready: false, notReady: { reason: "unfinished" } });
    expect(parked.revision).toBeUndefined();
    expect(filesOn(repo, parked.branch)).toEqual(["app.py", "dump.bin"]);
    await colibri.call("budget.set", { id, budgetUsd: 1 });
    expect(await colibri.finished({ id })).toMatchObject({ ready: true, revision: { number: 1 } });
    expect(git(repo, "log", "--format=", "--name-only", `main..${parked.branch}`)).toBe("fix.py");
    await actionsOn(colibri, repo).land("--ready");
    expect([read(repo, "app.py"), ...filesOn(repo)]).toEqual(["AUTH = True\n", "app.py", "fix.py"]);
  });
});

test.each([
  ["kept", false],
  ["made again", true],
])("an agent cannot tell that it was paused, when its workspace is %s", async (_name, remade) => {
  const { colibri, start, repo } = await morning({ files: { a: "1\n", b: "1\n", c: "1\n", ...SCRIPTS } });
  const task = await start([
    "run: git checkout -qb side && echo side > s && git add s && git commit -qm Side && git checkout -q -",
    "run: echo 2 > c && git stash -q && echo 3 > c && git stash -q",
    "run: git checkout -qb mine && echo own > own && git add own && git commit -qm Own",
    `run: echo 2 > a && git add a && echo 3 > a && rm b && echo new > new && { ${STATE}; } | ./remember`,
    `run: ./once || { ${WAIT_FOR_RELEASE}; }`,
    `run: { ${STATE}; } | ./compare && git stash clear && git branch -qD side && echo same > verdict`,
  ]);
  await colibri.blocked(task);
  await colibri.call("dispatch.pause", { now: true });
  const paused = await colibri.reaches(task, { status: "queued" });
  expect(git(repo, "show", `${paused.branch}:a`)).toBe("3");
  if (remade) rmSync(join(colibri.home, "tasks", task.id, "ready"));
  await colibri.call("dispatch.resume", {});
  const { head } = await colibri.finished(task);
  expect(filesOn(repo, head), await colibri.output(task.id)).toEqual([
    "a",
    "c",
    "compare",
    "new",
    "once",
    "own",
    "remember",
    "verdict",
  ]);
  expect(subjectsOn(repo, head)).toEqual(["A task", "Own", "Start"]);
});

test("a failed task's checkpoint can be neither landed nor accepted", async () => {
  const { colibri, start, repo } = await morning();
  const task = await colibri.finished(start(["write: half half", "fail: broke"]));
  expect(filesOn(repo, task.branch)).toContain("half");
  expect((await colibri.cli("land", task.id)).stderr).toContain("It failed.");
  expect((await colibri.cli("accept", task.id)).stderr).toContain("has handed nothing in");
});

test.each([
  ["a file that cannot be read", "echo x > secret && chmod 000 secret", ["README.md", "lib/a", "secret"]],
  [
    "a directory that cannot be read",
    "mkdir shut && echo x > shut/in && chmod 000 shut",
    ["README.md", "lib/a", "shut/in"],
  ],
  [
    "a sparse checkout",
    "git sparse-checkout set src && mkdir docs && echo x > docs/new",
    ["README.md", "docs/new", "lib/a"],
  ],
])("work is saved in spite of %s", async (_name, command, expected) => {
  const { done, repo } = await morning({ files: { "README.md": "", "lib/a": "a" } });
  expect(filesOn(repo, (await done([`run: ${command}`])).branch)).toEqual(expected);
});

test.each([
  ["an ignored file", "mkdir -p src/lib && echo x > src/lib/util.py", "test -e src/lib/util.py", "src/lib/util.py"],
  ["an empty directory", "mkdir uploads", "test -d uploads", "uploads/ (git keeps no empty directory)"],
  ["a hidden edit", "git update-index --assume-unchanged conf && echo on > conf", "grep on conf", "conf (git was told"],
])("the check does not see %s, and the agent is told that it was not saved", async (_name, command, verify, told) => {
  const { colibri, start, prompts } = await morning({ files: { ".gitignore": "lib/\n", conf: "off\n" } });
  const task = await colibri.finished(start([`run: ${command}; echo x > x`], { verify, maxAttempts: 2 }));
  expect(task).toMatchObject({ status: "failed", reason: "verify_failed", attempts: 2, ready: false });
  expect((await prompts(task))[1]).toContain(told);
  expect((await prompts(task))[1]).toContain('"the check is wrong"');
});

test("conflict markers from the agent's own merge go back to it, and are never ready", async () => {
  const { colibri, start, prompts } = await morning({ files: { a: "0\n" } });
  const merge =
    "git checkout -qb other && echo 1 > a && git commit -qam One && git checkout -q - && echo 2 > a && git commit -qam Two; git merge other; git commit -qam Merge";
  const stubborn = await colibri.finished(start([`run: ${merge}`], { maxAttempts: 1 }));
  expect(stubborn).toMatchObject({ status: "failed", reason: "merge_conflict", ready: false });
  const mended = await colibri.finished(start([`run: ${merge}`, "---", "write: a both"]));
  expect(mended).toMatchObject({ status: "done", ready: true, revision: { number: 2 } });
  expect((await prompts(mended))[1]).toContain("Conflict markers are still in: a.");
});

test("nothing of the agent's runs when a person uses git in its workspace, and the agent finds it as it left it", async () => {
  const { colibri, done, reply, repo } = await morning();
  const mark = join(scratch(), "ran");
  const plant = `git config core.fsmonitor 'touch ${mark}; false' && mkdir -p .git/hooks && printf '#!/bin/sh\\ntouch ${mark}\\n' > .git/hooks/post-index-change && chmod +x .git/hooks/*`;
  const task = await done([
    `run: echo "${plant.replaceAll('"', '\\"')}" > /tmp/plant; echo a > a; git init -q inner`,
    "run: sh /tmp/plant; cd inner; sh /tmp/plant",
  ]);
  writeFileSync(join(task.workspace, "a"), "touched\n");
  expect(git(task.workspace, "status", "--porcelain")).toContain(" M a");
  git(join(task.workspace, "inner"), "status");
  expect(existsSync(mark)).toBe(false);
  const again = await reply(task, "run: git config core.fsmonitor > found");
  expect(git(repo, "show", `${again.head}:found`), await colibri.output(task.id)).toContain(mark);
});
