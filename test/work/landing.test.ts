import { expect, test } from "bun:test";
import { existsSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { dateBeforeBoot } from "../recovery/power-cut.ts";
import { processesWith, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { commit, git, makeRepo } from "../support/repo.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { filesOn, morning, read, tip } from "./morning.ts";

const main = tip;

async function setUp(options) {
  const scene = await morning(options);
  return { ...scene, done: (steps, params) => scene.done(steps, { verify: undefined, ...params }) };
}

function withRemote(repo) {
  const remote = scratch();
  git(remote, "init", "--quiet", "--bare");
  git(repo, "remote", "add", "origin", remote);
  git(repo, "push", "--quiet", "origin", "main");
  return remote;
}

test("tasks land in turn on the current head, with no hook run, no push and the user's edits kept", async () => {
  const { colibri, repo, done, land } = await setUp({ settings: "staging = false" });
  const remote = withRemote(repo);
  const start = main(repo);
  const [a, b] = await Promise.all([done(["write: a.txt a"], { verify: "test -f a.txt" }), done(["write: b.txt b"])]);
  commit(repo, { "mine.txt": "mine\n" });
  writeFiles(repo, { "README.md": "edited\n", ".git/hooks/post-merge": `#!/bin/sh\ntouch ${repo}/hooked\n` });

  const landings = await land(a.id, b.id);
  expect(landings.map(({ state }) => state)).toEqual(["landed", "landed"]);
  expect(landings.map(({ detail }) => detail.split(". ")[1])).toEqual([
    "The check passed on the result.",
    "It has no check.",
  ]);
  expect(main(repo)).toBe(landings[1].commit);
  expect(["a.txt", "b.txt", "mine.txt"].map((file) => read(repo, file)).join("")).toBe("a\nb\nmine\n");
  expect(git(repo, "status", "--porcelain")).toBe(" M README.md");
  expect(main(remote)).toBe(start);

  const report = await colibri.call("report.get");
  expect(report.ready).toEqual([]);
  expect(report.finished.map(({ task }) => task.id).sort()).toEqual([a.id, b.id].sort());

  expect((await colibri.cli("land", a.id, "--push")).code).toBe(0);
  expect([main(repo), main(remote)]).toEqual([landings[1].commit, landings[1].commit]);
});

test("a conflict goes back to the agent, and lands once it is resolved", async () => {
  const { colibri, repo, done, land } = await setUp({ settings: "staging = false" });
  const task = await done(["write: README.md theirs"], { maxAttempts: 1 });
  const head = commit(repo, { "README.md": "mine\n" });
  const refused = await colibri.cli("land", task.id);
  expect(refused).toMatchObject({ code: 1, stdout: expect.stringContaining("conflicts with main in: README.md") });
  expect(main(repo)).toBe(head);

  await colibri.finished(task);
  const prompts = (await colibri.events(task.id)).filter(({ type }) => type === "prompt");
  expect(prompts.at(-1).text).toContain("conflict markers in: README.md");
  await colibri.call("task.reply", { id: task.id, text: "write: README.md both" });
  expect((await colibri.finished(task)).status).toBe("done");
  expect((await land(task.id))[0].state).toBe("landed");
  expect(read(repo, "README.md")).toBe("both\n");
});

test("work that passes alone and fails once merged goes back with the check's output", async () => {
  const { colibri, repo, done, land } = await setUp({ settings: "staging = false" });
  const task = await done(["write: a.txt a"], { verify: "! cat clash.txt", maxAttempts: 1 });
  const head = commit(repo, { "clash.txt": "they clash\n" });
  expect((await land(task.id))[0].state).toBe("returned");
  expect(main(repo)).toBe(head);
  await colibri.finished(task);
  const prompts = (await colibri.events(task.id)).filter(({ type }) => type === "prompt");
  expect(prompts.at(-1).text).toContain("they clash");
  expect((await colibri.call("report.get")).failed.map((item) => item.task.id)).toEqual([task.id]);
});

test("changed, untracked and ignored files are never overwritten", async () => {
  const { repo, done, land } = await setUp({ settings: "staging = false" });
  const task = await done(["write: README.md theirs", "write: new.txt theirs"]);
  const head = main(repo);
  git(repo, "config", "merge.autoStash", "true");
  for (const [file, exclude] of [
    ["README.md", ""],
    ["new.txt", ""],
    ["new.txt", "new.txt"],
  ]) {
    writeFiles(repo, { [file]: "mine\n", ".git/info/exclude": exclude });
    expect((await land(task.id))[0]).toMatchObject({ state: "refused", detail: expect.stringContaining(file) });
    expect([main(repo), read(repo, file)]).toEqual([head, "mine\n"]);
    git(repo, "checkout", "--quiet", "README.md");
  }
});

test("a file in the way of a directory, or the reverse, refuses only the task that it stops", async () => {
  const { repo, done, land } = await setUp({ settings: "staging = false", files: { "lib/old": "", "doc/old": "" } });
  const steps = ["mkdir -p a/b; touch a/b/c", "touch b", "touch link", "rm -r lib; touch lib", "rm -r doc; touch doc"];
  const tasks = await Promise.all(steps.map((step) => done([`run: ${step}`])));
  writeFiles(repo, { a: "mine", "b/c/d": "mine", "lib/ignored": "mine", ".git/info/exclude": "ignored" });
  symlinkSync("nowhere", join(repo, "link"));
  const landings = await land(...tasks.map(({ id }) => id));
  const outcomes = tasks.map(({ id }) => landings.find(({ taskId }) => taskId === id));
  expect(outcomes.map(({ state, detail }) => /files: (\S+)\./.exec(detail)?.[1] ?? state)).toEqual([
    "a",
    "b/c/d",
    "link",
    "lib/ignored",
    "landed",
  ]);
});

test("a landing outlives the daemon, and is checked afresh when the target moves meanwhile", async () => {
  const { colibri, repo, done } = await setUp({ settings: "staging = false" });
  const task = await done(["write: a.txt a"], { verify: `[ ! -e slow ] || { ${WAIT_FOR_RELEASE}; }` });
  commit(repo, { slow: "" });
  const landing = colibri.json("land", task.id);
  await colibri.blocked(task);
  await colibri.kill();
  git(repo, "rm", "--quiet", "slow");
  const head = commit(repo, { other: "" });
  await colibri.release(task);
  await colibri.start();

  const [{ state, commit: merged }] = (await landing).landings;
  expect(state).toBe("landed");
  expect(git(repo, "rev-parse", "main", "main^1").split("\n")).toEqual([merged, head]);
  expect((await colibri.call("task.list")).tasks).toHaveLength(1);
});

const HELD = { verify: `[ ! -e slow ] || { ${WAIT_FOR_RELEASE}; }` };

test("a commit that is dropped while a landing is checked does not come back", async () => {
  const { colibri, repo, done, land } = await setUp({ settings: "staging = false" });
  commit(repo, { "key.pem": "made up" });
  const task = await done(["write: a a"], HELD);
  commit(repo, { slow: "" });
  const landing = land(task.id);
  await colibri.blocked(task);
  git(repo, "reset", "--quiet", "--hard", "HEAD~2");
  await colibri.release(task);
  expect(await landing).toMatchObject([{ state: "landed" }]);
  expect(filesOn(repo)).toEqual(["README.md", "a"]);
});

test.each([
  ["reject", [], "was rejected meanwhile"],
  ["reply", ["say: More."], "sent back meanwhile"],
  ["cancel", [], "was cancelled"],
])("%s calls off a landing that is being checked, and with it what builds on it", async (verb, rest, detail) => {
  const { colibri, repo, done, land } = await setUp({ settings: "staging = false" });
  const task = await done(["write: a a"], HELD);
  const dependant = await done(["write: b b"], { dependsOn: [task.id] });
  const head = commit(repo, { slow: "" });
  const landings = [land(task.id, dependant.id), land(task.id, dependant.id)];
  await colibri.blocked(task);
  await colibri.cli(verb, task.id, ...rest);
  expect(await landings[0]).toMatchObject([
    { state: "refused", detail: expect.stringContaining(detail) },
    { state: "refused" },
  ]);
  await landings[1].catch(() => {});
  expect(main(repo)).toBe(head);
  await until(async () => (await colibri.call("status")).sessions === 0, "its check to be stopped");
});

/** A filter that the test holds shut, so that git stops with half of the files written. */
async function landHalfway() {
  const scene = await setUp({ files: { a: "old\n", m: "old\n", z: "old\n", mine: "old\n" } });
  const { repo, done, land } = scene;
  const task = await done(["run: for name in a added m z; do echo new > $name; done"]);
  const gate = scratch();
  writeFiles(repo, { mine: "edited\n", ".git/info/attributes": "m filter=slow\n" });
  git(
    repo,
    "config",
    "filter.slow.smudge",
    `[ "$GIT_REFLOG_ACTION" = "colibri land" ] || exec cat; touch ${gate}/reached; until [ -e ${gate}/open ] || [ ! -d ${gate} ]; do sleep 0.05; done; cat`,
  );
  const landing = land(task.id);
  await until(() => existsSync(join(gate, "reached")));
  const open = () => writeFileSync(join(gate, "open"), "");
  const finish = async () => {
    open();
    expect(await landing).toMatchObject([{ state: "landed" }]);
    expect(["a", "added", "m", "z"].map((name) => read(repo, name))).toEqual(Array(4).fill("new\n"));
    expect(git(repo, "status", "--porcelain")).toBe(" M mine");
  };
  return { ...scene, task, open, finish };
}

test.each(["SIGTERM", "SIGKILL"])(
  "a landing completes though the daemon gets %s while git writes the checkout",
  async (signal) => {
    const { colibri, task, finish } = await landHalfway();
    expect((await colibri.cli("reject", task.id)).stderr).toContain("landing at this moment");
    await colibri.kill(signal);
    await colibri.start();
    await finish();
  },
);

test("a landing completes though git dies with the daemon, as in a power cut", async () => {
  const { colibri, repo, finish } = await landHalfway();
  await colibri.kill();
  const writer = processesWith(repo).find((pid) => processesWith("--ff-only").includes(pid));
  process.kill(-writer, "SIGKILL");
  writeFiles(repo, { added: "ne" });
  await colibri.start();
  await finish();
});

test("files that a power cut emptied after the branch had moved are written again", async () => {
  const { colibri, repo, finish, open } = await landHalfway();
  const start = main(repo);
  await colibri.kill();
  open();
  await until(
    () => main(repo) !== start && !processesWith(repo).some((pid) => processesWith("--ff-only").includes(pid)),
  );
  writeFiles(repo, { a: "", added: "", ".git/HEAD.lock": "" });
  rmSync(join(repo, "z"));
  dateBeforeBoot(join(colibri.home, "mirrors"));
  await colibri.start();
  await finish();
  expect(existsSync(join(repo, ".git/HEAD.lock"))).toBe(false);
});

test("a task lands on its own target, and only its own change lands on another", async () => {
  const { colibri, repo, done, land } = await setUp();
  git(repo, "checkout", "--quiet", "-b", "feature");
  commit(repo, { "feature.txt": "" });
  const task = await done(["write: a.txt a"]);
  git(repo, "checkout", "--quiet", "main");
  expect((await colibri.cli("land", task.id, "--into", "nowhere")).stderr).toContain("no branch named nowhere");
  expect(await land(task.id)).toMatchObject([{ state: "landed", target: "feature" }]);
  expect(git(repo, "rev-parse", "feature")).toBe(task.head);
  expect(existsSync(join(repo, "a.txt"))).toBe(false);
  await land(task.id, "--into", "main");
  expect(filesOn(repo)).toEqual(["README.md", "a.txt"]);
  expect((await done(["write: b b"], { base: "feature" })).target).toBe("feature");
  expect((await colibri.cli("land", (await done(["say: nothing"])).id)).stderr).toContain("changed nothing");
});

test("a landing is checked in the morning, though the hours are over and everything is paused", async () => {
  const { colibri, repo, done, land } = await setUp();
  const task = await done(["write: a.txt a"], { verify: "test -f a.txt" });
  commit(repo, { mine: "" });
  await colibri.configure(`run_until = "${new Date(Date.now() - 3_600_000).toTimeString().slice(0, 5)}"`);
  expect(await colibri.intake({ command: ["true"] })).toMatchObject({ reason: "hours" });
  await colibri.cli("pause");
  expect(await land(task.id)).toMatchObject([{ state: "landed", detail: expect.stringContaining("check passed") }]);
});

test("--ready lands what is ready in the repository that it is run in, and nothing else", async () => {
  const { colibri, repo, done, land } = await setUp({ settings: "staging = false" });
  const here = [await done(["write: a a"], { verify: "true" }), await done(["write: b b"], { verify: "true" })];
  await done(["write: c c"], { repo: makeRepo(), verify: "true" });
  await colibri.shell("touch d; false", { repo });
  expect(await land("--ready")).toMatchObject(here.map(({ id }) => ({ taskId: id, state: "landed" })));
  expect((await colibri.cli("land", "--ready", { cwd: repo })).stderr).toContain("Nothing is ready");
  for (const args of [[], ["--ready", here[0].id]]) expect((await colibri.cli("land", ...args)).code).toBe(2);
});

test("a push asks for credentials as the user's own git would", async () => {
  const { colibri, repo, done } = await setUp({ settings: "staging = false" });
  const offered = [];
  using server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch({ headers }) {
      offered.push(headers.get("authorization"));
      return new Response(null, { status: 401, headers: { "www-authenticate": "Basic" } });
    },
  });
  git(repo, "remote", "add", "origin", server.url.href);
  const GIT_ASKPASS = join(scratch({ ask: "#!/bin/sh\necho made-up\n" }), "ask");
  await colibri.cli("land", (await done(["write: a a"])).id, "--push", { env: { GIT_ASKPASS } });
  expect(offered).toContain(`Basic ${btoa("made-up:made-up")}`);
});

test("--ready does not land the subtask of a task that was given up", async () => {
  const { colibri, repo } = await setUp({ settings: "staging = false" });
  const handOver = `run: /sandbox/bin/colibri call subtask.create '{"title":"write: half.txt half"}'`;
  const parent = await colibri.script([handOver, `run: ${WAIT_FOR_RELEASE}`], { repo });
  await colibri.blocked(parent);
  const child = (await colibri.call("task.list", {})).tasks.find((task) => task.parent === parent.id);
  expect((await colibri.finished(child)).changes.paths).toEqual(["half.txt"]);
  await colibri.cli("cancel", parent.id);
  expect((await colibri.cli("land", "--ready", { cwd: repo })).stderr).toContain("Nothing is ready");
});

test("work from before the period is counted, with a period that takes it in", async () => {
  const { colibri, repo, done, land } = await setUp({ settings: "staging = false" });
  const [landed, unlanded] = await Promise.all(
    ["a", "b"].map((name) => done([`write: ${name} new`], { verify: "true" })),
  );
  await land(landed.id);
  const since = new Date((await colibri.shell("false")).updatedAt + 1).toISOString();
  const advice = "See: colibri report --since 1d";
  expect((await colibri.cli("report", "--since", since)).stdout).toContain(`1 ready to land, 1 failed. ${advice}`);
  expect((await colibri.cli("land", "--since", since, { cwd: repo })).stderr).toContain("Nothing is ready");
  expect(await land("--since", "1d")).toMatchObject([{ taskId: unlanded.id, state: "landed" }]);
});

test("a file of the user's that is in one task's way does not hold up the others", async () => {
  const { repo, done, land } = await morning();
  const [blocked, free] = [await done(["write: README.md theirs"]), await done(["write: b b"])];
  writeFiles(repo, { "README.md": "mine\n" });
  expect(await land("--ready")).toMatchObject([
    { taskId: blocked.id, state: "refused", detail: expect.stringContaining("README.md") },
    { taskId: free.id, state: "landed" },
  ]);
  expect(read(repo, "README.md")).toBe("mine\n");
});
