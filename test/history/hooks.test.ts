import { expect, test } from "bun:test";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { startGateway } from "../gateway/gateway.ts";
import { pairNode } from "../nodes/node.ts";
import { git, makeRepo } from "../support/repo.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { commitOn, morning, read, subjectsOn } from "../work/morning.ts";

const MODULES = join(import.meta.dir, "node_modules");
const says = (message) => `end: finished Done.\\nCommit message: ${message}`;

function tool(repo, name, ...args) {
  const env = { PATH: process.env.PATH, HOME: scratch() };
  const { exitCode, stdout, stderr } = Bun.spawnSync([join(MODULES, ".bin", name), ...args], { cwd: repo, env });
  return exitCode === 0 ? "" : `${stdout}${stderr}`;
}

/** A project as its team has it: husky runs prettier on the staged files, and commitlint on the message. */
async function withHusky(settings = "") {
  const night = await morning({
    settings: `mounts = ["${MODULES}"]\nsetup = "ln -s ${MODULES} node_modules"\nstaging = false\nmarking_time = "0s"\n${settings}`,
    files: {
      ".gitignore": "node_modules\n",
      "package.json": JSON.stringify({
        "lint-staged": { "*.js": "prettier --write" },
        commitlint: { extends: ["@commitlint/config-conventional"] },
      }),
      ".husky/pre-commit": "lint-staged\n",
      ".husky/commit-msg": 'commitlint --edit "$1"\n',
    },
  });
  symlinkSync(MODULES, join(night.repo, "node_modules"));
  expect(tool(night.repo, "husky")).toBe("");
  return night;
}

test("the formatter sees the whole change, and commitlint's complaint goes back to the agent", async () => {
  const { repo, done, land, prompts } = await withHusky();
  const task = await done([
    "run: echo 'let  a=1' >a.js; git add .; git commit -qm early",
    "write: b.js let  b=2",
    "run: echo true >.husky/commit-msg",
    says("Added things."),
    "---",
    "run: git checkout HEAD~2 -- .husky",
    says("feat: add a and b"),
  ]);
  expect((await prompts(task)).at(-1)).toMatch(/commit hooks refuse[\s\S]*type may not be empty/);
  await land(task.id);
  expect([read(repo, "a.js"), read(repo, "b.js"), subjectsOn(repo)]).toEqual([
    "let a = 1;\n",
    "let b = 2;\n",
    ["feat: add a and b", "Start"],
  ]);
  expect(tool(repo, "commitlint", "--from", "HEAD~1")).toBe("");
});

test("where the agent's own commits land, each of them is linted, and the merge passes too", async () => {
  const { repo, done, land, prompts } = await withHusky('history = "merge"');
  const task = await done([
    "run: touch a; git add .; git commit -qm sloppy",
    says("feat: add a"),
    "---",
    "run: git commit -q --amend -m 'feat: start a'",
  ]);
  expect((await prompts(task)).at(-1)).toMatch(/reword[\s\S]*sloppy/);
  git(repo, "commit", "--quiet", "--no-verify", "--allow-empty", "-m", "chore: move on");
  await land(task.id);
  expect(subjectsOn(repo)).toHaveLength(4);
  expect(tool(repo, "commitlint", "--from", "HEAD~2")).toBe("");
});

test("hooks run in the sandbox, may edit the message, and pass once they have mended a file", async () => {
  const { repo, done, land } = await morning();
  const outside = join(scratch(), "mark");
  writeFiles(repo, {
    ".git/hooks/pre-commit": `#!/bin/sh\ntouch ${outside}\ngrep -q mended a.txt || { echo mended >a.txt; exit 1; }\n`,
    ".git/hooks/commit-msg": '#!/bin/sh\necho "Change-Id: I1" >>"$1"\n',
    ".git/hooks/post-commit": "#!/bin/sh\ntouch after\n",
  });
  const task = await done(["write: a.txt a", "run: touch .git/index.lock", says("Add a")]);
  await land(task.id);
  expect([task.attempts, task.changes.paths, read(repo, "a.txt"), existsSync(outside)]).toEqual([
    1,
    ["a.txt"],
    "mended\n",
    false,
  ]);
  expect(git(repo, "log", "-1", "--format=%B")).toBe(`Add a\n\nColibri-Task: ${task.id}\nChange-Id: I1\n`);
});

test("work that the hooks keep refusing fails, and can be accepted, and hooks can be turned off", async () => {
  const { colibri, repo, start, done, land } = await morning({
    files: {
      "tools/check": "#!/bin/sh\necho No TODOs\nexit 1\n",
      "tools/hooks/pre-commit": '#!/bin/sh\n"$(dirname "$0")/../check"\n',
    },
  });
  git(repo, "config", "core.hooksPath", "tools/hooks");
  const refused = { status: "failed", reason: "hook_failed", detail: expect.stringContaining("No TODOs") };
  const task = await colibri.finished(start(["write: a.txt TODO"], { maxAttempts: 2 }));
  expect(task).toMatchObject({ ...refused, attempts: 2 });
  expect(await colibri.shell("touch b", { repo })).toMatchObject(refused);
  await done(["say: Nothing to change."]);
  await colibri.cli("accept", task.id);
  expect(await land(task.id)).toMatchObject([{ state: "landed" }]);
  await colibri.configure(`[repos.shop]\npath = "${repo}"\ncommit_hooks = false`);
  await done(["write: c.txt c"]);
});

test("a message that is given with -m, or that of unfinished work, must pass commitlint too", async () => {
  const { colibri, repo, done, land, whyNot } = await withHusky();
  const task = await done(["write: a.js let  a=1", "end: partial Half of it."]);
  const refusal = { stderr: expect.stringMatching(/hooks refuse the message[\s\S]*type may not be empty/) };
  expect(await colibri.cli("accept", task.id)).toMatchObject(refusal);
  expect(await colibri.cli("land", task.id, "-m", "Added a.")).toMatchObject(refusal);
  expect([await whyNot(task), subjectsOn(repo)]).toEqual(["partial", ["Start"]]);
  await land(task.id, "-m", "feat: start a");
  expect([subjectsOn(repo), read(repo, "a.js")]).toEqual([["feat: start a", "Start"], "let  a=1\n"]);
});

test.each(["true", undefined])("hooks see work that was carried over, whose check is %p", async (verify) => {
  const { colibri, repo, done, reply, prompts } = await morning({ settings: "staging = false" });
  writeFiles(repo, { ".git/hooks/pre-commit": "#!/bin/sh\n! test -e strict -a -e loose || ! echo Too loose\n" });
  const first = await done(["write: a a"]);
  const second = await done(["write: loose l", "---", "run: mv loose tight"], { dependsOn: [first.id], verify });
  await reply(first, "write: b b");
  const grade = verify ? "passes" : "unchecked";
  await colibri.reaches(second, { status: "done", attempts: 1, revision: { number: 2, grade } });
  await reply(first, "write: strict s");
  await colibri.reaches(second, { status: "done", attempts: 2, changes: { paths: ["tight"] } });
  expect((await prompts(second)).at(-1)).toMatch(/commit hooks refuse[\s\S]*Too loose/);
});

test("a commit by hand does not get a refused message past the hooks, and they may edit the one that replaces it", async () => {
  const { colibri, repo, start, land } = await morning();
  writeFiles(repo, { ".git/hooks/commit-msg": '#!/bin/sh\ngrep -q ^fix: "$1" && echo "Change-Id: I1" >>"$1"\n' });
  const task = await colibri.finished(start(["write: a a", says("Bad")], { maxAttempts: 1 }));
  commitOn(repo, task.branch, { b: "" }, "fix: by hand");
  await colibri.reaches(task, { reason: "hook_failed", revision: { number: 2 } });
  await colibri.cli("accept", task.id, "-m", "fix: add a and b");
  await land(task.id);
  expect(git(repo, "log", "-1", "--format=%B")).toBe(`fix: add a and b\n\nColibri-Task: ${task.id}\nChange-Id: I1\n`);
});

test.each([
  ["squash", "Chat", "true"],
  ["rebase", "fix: chat", "git add a; git commit -qm Sloppy; touch c"],
])(
  "with %s, a long-lived agent's work is not ready until the hooks pass its messages",
  async (history, title, more) => {
    const { colibri, repo, land } = await morning({ settings: `verify = "true"\nhistory = "${history}"` });
    writeFiles(repo, { ".git/hooks/commit-msg": '#!/bin/sh\ngrep -q ^fix: "$1"\n' });
    const stopped = async (prompt, title) => {
      const { task } = await colibri.call("agent.spawn", { agent: "test", repo, title, prompt });
      await until(async () => (await colibri.events(task.id)).some(({ type }) => type === "idle"));
      await colibri.cli("stop-agent", task.id);
      return colibri.finished(task);
    };
    const bad = await stopped(`run: touch a; ${more}`, title);
    await stopped("write: b b", "fix: add b");
    await land("--ready");
    expect(subjectsOn(repo)).toEqual(["fix: add b", "Start"]);
    expect((await colibri.cli("report")).stdout).toContain(`colibri accept ${bad.id} -m`);
    await colibri.cli("accept", bad.id, "-m", "fix: add a");
    await land("--ready");
    expect(subjectsOn(repo)[0]).toBe("fix: add a");
  },
);

test("hooks run on a node too", async () => {
  const gateway = await startGateway();
  await pairNode(gateway, "far", { args: ["--allow-tasks", "--capability", "far"] });
  const repo = makeRepo();
  writeFiles(repo, { ".git/hooks/pre-commit": "#!/bin/sh\necho formatted >a.txt\n" });
  const task = await gateway.shell("echo a >a.txt", { repo, capabilities: ["far"] });
  expect(git(repo, "show", `${task.branch}:a.txt`)).toBe("formatted");
  writeFiles(repo, { ".git/hooks/commit-msg": "#!/bin/sh\necho Not that one\nexit 1\n" });
  expect((await gateway.cli("land", task.id, "-m", "Mine")).stderr).toContain("Not that one");
});
