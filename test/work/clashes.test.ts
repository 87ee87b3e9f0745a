import { expect, test } from "bun:test";
import { WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { commit, git } from "../support/repo.ts";
import { commitOn, filesOn, morning, read } from "./morning.ts";

const QUICK = 'marking_time = "0s"';
const MEND = "run: sed -i '/^[<=>|]/d' log";
const adds = (line, ...then) => [`run: echo ${line} >> log`, "---", ...then];
const night = (top) => morning({ files: { log: "start\n" }, settings: QUICK, top });

test("tasks that all conflict with each other are mended once each, and all land", async () => {
  const { colibri, repo, start, land, settled } = await night();
  const lines = [..."abcdef"];
  const tasks = await Promise.all(lines.map((line) => start(adds(line, MEND))));
  await settled();
  const ended = await Promise.all(tasks.map(({ id }) => colibri.task(id)));
  expect(ended.map(({ ready, attempts }) => [ready, attempts]).sort()).toEqual([
    [true, 1],
    ...Array(5).fill([true, 2]),
  ]);
  await land("--ready");
  expect(read(repo, "log").trim().split("\n").sort()).toEqual([...lines, "start"]);
});

test("a clash waits only for a repair of the same file, needs nobody, and goes on when that repair stops", async () => {
  const { colibri, repo, start, done, settled } = await night();
  await done(["write: other 1", ...adds("a")]);
  const slow = await start(adds("b", `run: ${WAIT_FOR_RELEASE}`));
  await colibri.blocked(slow);
  const next = await start(adds("c", MEND));
  await colibri.reaches(next, { attempts: 1, notReady: { reason: "clash_queued" } });
  await colibri.reaches(start(["write: other 2", "---", "write: other 3"]), { attempts: 2, ready: true });
  expect(await colibri.json("report", { cwd: repo })).toMatchObject({ needsYou: [] });
  await colibri.restart();
  await colibri.call("staging.list", { wait: true });
  expect(await colibri.task(next.id)).toMatchObject({ attempts: 1 });
  await colibri.cli("cancel", slow.id);
  await settled();
  expect(await colibri.task(next.id)).toMatchObject({ attempts: 2, ready: true });
});

test("repairs that fail one after another do not pause the repository", async () => {
  const { colibri, start, done, settled } = await night("max_attempts = 1\nlimits.same_failures = 2");
  await Promise.all([..."abc"].map((line) => start(adds(line, "say: I cannot."))));
  await settled();
  expect((await colibri.call("task.list")).tasks.filter(({ reason }) => reason === "merge_conflict")).toHaveLength(2);
  expect((await colibri.call("status")).pauses).toEqual([]);
  await done(["write: new n"]);
});

test("tasks that all fail together take turns from their second repair on", async () => {
  const { colibri, start, settled } = await night();
  // Each must have a number of its own, and takes the first that is free.
  const verify = 'test -z "$(cat step-* | sort | uniq -d)"';
  const take = (name) => `run: touch step-${name}; ls step-* | wc -l > step-${name}`;
  const tasks = await Promise.all(
    [..."abcde"].map((name) =>
      start([take(name), "---", take(name), "---", take(name), "---", take(name)], { verify }),
    ),
  );
  await settled();
  for (const { id } of tasks) expect(await colibri.task(id)).toMatchObject({ ready: true });
});

/** A repair that is stuck in its agent, and a task that waits for it. */
async function inLine({ colibri, start, done }, params) {
  const first = await done(adds("a"));
  const slow = await start(adds("b", `run: ${WAIT_FOR_RELEASE}`));
  await colibri.blocked(slow);
  const next = await start(adds("c", MEND), params);
  await colibri.reaches(next, { attempts: 1, notReady: { reason: "clash_queued" } });
  return { first, slow, next };
}

test("a clash does not wait for a repair that has no agent to run it", async () => {
  const agent = 'agents.other = { harness = "test" }';
  const { colibri, repo, start, done } = await night(agent);
  await done(adds("a"));
  const stranded = await start(adds("b", `run: ${WAIT_FOR_RELEASE}`), { agent: "other" });
  await colibri.blocked(stranded);
  const next = await start(adds("c", MEND));
  await colibri.reaches(next, { notReady: { reason: "clash_queued" } });
  await colibri.call("task.reply", { id: stranded.id, text: "Keep the lines in order." });
  await colibri.configure(`[repos.shop]\npath = "${repo}"\n${QUICK}`);
  await colibri.release(stranded);
  await colibri.reaches(stranded, { status: "queued", reason: "no_agent" });
  await colibri.reaches(next, { attempts: 2, ready: true });
});

test("a clash that will get no turn does not say that it waits for one", async () => {
  const shop = await night();
  const { colibri, repo, done, whyNot } = shop;
  const needed = await done(["write: needed n"]);
  const { next } = await inLine(shop, { dependsOn: [needed.id] });
  await colibri.cli("reject", needed.id);
  expect(await whyNot(next)).toBe("held_back");
  await colibri.cli("reject", "--undo", needed.id);
  expect(await whyNot(next)).toBe("clash_queued");
  const configure = (setting) => colibri.configure(`[repos.shop]\npath = "${repo}"\n${QUICK}\n${setting}`);
  await configure('require = "proven"');
  await colibri.reaches(next, { notReady: { reason: "held_back" } });
  await configure("staging = false");
  await colibri.reaches(next, { attempts: 1, ready: true });
});

test.each(["log", "other"])("with staging off, a clash over %s lasts as long as its cause", async (file) => {
  const { colibri, repo, land, settled, whyNot } = await morning({ settings: "staging = false" });
  const verify = "! test -e log -a -e other";
  await colibri.shell("echo a >log", { repo, verify });
  const second = await colibri.shell(`echo b >${file}`, { repo, verify });
  await land("--ready");
  if (file === "log") commit(repo, { mine: "" });
  await settled();
  expect(await whyNot(second)).toBe("clash");
  git(repo, "rm", "--quiet", "log");
  commit(repo, {});
  await colibri.reaches(second, { ready: true });
});

test("what builds on a waiting clash can be landed by name", async () => {
  const shop = await night();
  const { first, next } = await inLine(shop);
  const above = await shop.done(["write: above x"], { dependsOn: [next.id] });
  expect(await shop.whyNot(above)).toBe("clash_queued");
  expect(await shop.land(above.id)).toMatchObject([{ state: "landed" }, { state: "landed" }]);
  await shop.colibri.reaches(first, { notReady: { reason: "clash_queued" } });
});

test("a rejected task that is taken up again goes on top of the repair that once lay on it", async () => {
  const { colibri, repo, done, reply, land, settled } = await night();
  const first = await done(adds("a", "say: Again.", "---", MEND));
  const second = await done(adds("b", MEND, "---", "run: printf 'start\\nb\\n' > log"));
  await colibri.reaches(second, { attempts: 2, ready: true });
  await colibri.cli("reject", first.id);
  await colibri.reaches(second, { attempts: 3, ready: true });
  await reply(first, "I want it after all.");
  await settled();
  expect(await colibri.task(first.id)).toMatchObject({ attempts: 3, ready: true });
  await land("--ready");
  expect(read(repo, "log").trim().split("\n").sort()).toEqual(["a", "b", "start"]);
});

test.each(["has ended", "has failed"])("a rejected rival's lines leave a repair that %s", async (how) => {
  const { colibri, repo, start, done, land, settled } = await night("max_attempts = 1");
  const first = await done(adds("a"));
  const second = await start(adds("b", how === "has ended" ? MEND : "fail: Not now.", "---", MEND));
  await colibri.reaches(second, { attempts: 2, status: how === "has ended" ? "done" : "failed" });
  await colibri.cli("reject", first.id);
  if (how === "has failed") await colibri.cli("retry", second.id);
  await settled();
  await land("--ready");
  expect(read(repo, "log")).toBe("start\nb\n");
});

test("lines that a dependency or the target has taken back do not return through the markers", async () => {
  const { repo, done, reply, land, settled } = await night();
  commit(repo, { log: "start\nmine\n" });
  const first = await done(adds("a", "run: sed -i s/^a/better/ log", "---", MEND));
  await done(adds("b", MEND, "---", MEND), { dependsOn: [first.id] });
  await reply(first, "Improve it.");
  await settled();
  commit(repo, { log: "start\n" });
  await settled();
  await land("--ready");
  expect(read(repo, "log")).toBe("start\nbetter\nb\n");
});

test.each([
  ["far from it", "$a return", "1 mine 2 3 4 5 6 7 return"],
  ["next to it", "7a return", "1 mine 2 3 4 5 6 return return 7"],
])("a task keeps a line of its own that reads like a withdrawn one %s", async (where, edit, result) => {
  const files = { log: "1\n2\n3\n4\n5\n6\n7\n" };
  const { colibri, repo, done, land, settled } = await morning({ files, settings: QUICK });
  const first = await done([`run: sed -i -e '1a return' ${where === "next to it" ? "-e '6a return'" : ""} log`]);
  const second = await done([`run: sed -i -e 2s/return/mine/ -e '${edit}' log`, "---", MEND], {
    dependsOn: [first.id],
  });
  await colibri.cli("reject", first.id);
  await colibri.cli("retry", second.id);
  await settled();
  await land("--ready");
  expect(read(repo, "log").trim().replaceAll("\n", " ")).toBe(result);
});

test("an agent is told of conflicts that leave no markers, and can get its own version back", async () => {
  const { colibri, repo, done, start, prompts } = await morning({
    files: { log: "start\n", old: "old\n", logo: "\0" },
  });
  await done(["run: printf 'a\\0' >logo; rm old", ...adds("a")]);
  const second = await start(["run: printf 'b\\0' >logo; echo more >>old", ...adds("b", MEND)]);
  await colibri.reaches(second, { attempts: 2, ready: true });
  const told = (await prompts(second)).at(-1);
  expect(told).toMatch(/conflict markers in: log\. [\s\S]*no markers.*: logo, old\./);
  await colibri.call("task.reply", {
    id: second.id,
    text: `run: git checkout ${/commit (\w{40})/.exec(told)[1]} logo`,
  });
  await colibri.reaches(second, { attempts: 3, ready: true });
  expect(git(repo, "show", `colibri/${second.id}:logo`)).toBe("b\0");
});

test("a clash's markers cannot be accepted, though a sample of markers can", async () => {
  const { colibri, repo, done, start, land } = await night("max_attempts = 1");
  await done(adds("a"));
  const second = await start(adds("b", "say: I cannot."));
  const sample = await start(["run: printf '<<<<<<< HEAD\\n=======\\n>>>>>>> topic\\n' >sample"]);
  for (const task of [second, sample]) await colibri.reaches(task, { reason: "merge_conflict" });
  expect((await colibri.cli("accept", second.id)).stderr).toContain("still has conflict markers in: log.");
  expect((await colibri.cli("accept", sample.id)).code).toBe(0);
  commitOn(repo, `colibri/${second.id}`, { log: "start\na\nb\n" });
  await colibri.reaches(second, { ready: true });
  await land("--ready");
  expect(read(repo, "log")).toBe("start\na\nb\n");
});

test("work that mends an accepted failure is checked with the rest, and what is not checked says so", async () => {
  const { colibri, repo, start, done, land, settled } = await night("max_attempts = 1");
  const verify = "! ls broken* && ! test -e b -a -e c";
  const accepted = async (file) => {
    const task = await colibri.finished(start([`write: ${file} x`], { verify }));
    await colibri.cli("accept", task.id);
    return task;
  };
  const [unmended, mended] = [await accepted("broken1"), await accepted("broken2")];
  const above = await done(["write: d d"], { dependsOn: [unmended.id] });
  await done(["write: b b"], { verify });
  await start(["run: mv broken2 c", "---", "run: mv c other"], { verify, dependsOn: [mended.id] });
  const [{ detail }] = await settled();
  expect(detail).toContain(`leaves out task ${unmended.id}, ${above.id},`);
  const landings = await land("--ready");
  expect(landings.find(({ taskId }) => taskId === above.id).detail).toContain("The result was not checked");
  expect(filesOn(repo)).toEqual(["b", "broken1", "d", "log", "other"]);
});

test.each(["ready", "landed"])("work that is %s and clashes with another branch stays as it is", async (standing) => {
  const { colibri, repo, done, land } = await night();
  git(repo, "branch", "release");
  commitOn(repo, "release", { log: "start\nrelease\n" });
  const task = await done(adds("a", MEND));
  commit(repo, { mine: "" });
  if (standing === "landed") await land(task.id);
  const [{ state, detail }] = await land(task.id, "--into", "release");
  expect([state, detail]).toEqual(["refused", expect.stringContaining(`--base release --depends-on ${task.id}`)]);
  await done([MEND], { base: "release", dependsOn: [task.id] });
  await land("--ready");
  expect([read(repo, "log"), git(repo, "show", "release:log")]).toEqual(["start\na\n", "start\nrelease\na"]);
  commit(repo, { log: "start\nedited\n" });
  expect((await land(task.id))[0].detail).toContain("It has landed already.");
  expect(await colibri.task(task.id)).toMatchObject({ attempts: 1, notReady: { reason: "landed" } });
});

test("an undone landing that its task has gone on from is mended when it clashes", async () => {
  const { colibri, repo, done, reply, land, settled } = await night();
  const task = await done(adds("a", MEND));
  await land(task.id);
  await reply(task, "write: more x");
  git(repo, "reset", "--quiet", "--hard", "HEAD~1");
  await settled();
  expect((await colibri.call("report.get")).staging).toMatchObject([{ tasks: [task.id] }]);
  commit(repo, { log: "start\nmine\n" });
  await settled();
  await land("--ready");
  expect([read(repo, "log"), read(repo, "more")]).toEqual(["start\nmine\na\n", "x\n"]);
});

test.each([
  ["renames its directory", "git mv lib src", "lib/new", "true", "src/new"],
  ["takes its name for a directory", "mkdir new; touch new/file", "new", "mv new~* other", "other"],
])("a task goes on top of a rival that %s", async (_, rival, file, mend, result) => {
  const { colibri, repo, done, start, land } = await morning({ files: { "lib/old": "old\n" }, settings: QUICK });
  await done([`run: ${rival}`]);
  const second = await start([`write: ${file} mine`, "---", `run: ${mend}`]);
  await colibri.reaches(second, { attempts: 2, ready: true });
  await land("--ready");
  expect(read(repo, result)).toBe("mine\n");
});

test("a repair does not depend on what an earlier rival does after it has landed", async () => {
  const { colibri, repo, done, land, settled } = await night();
  const first = await done(adds("a", `run: ${WAIT_FOR_RELEASE}`));
  const second = await done(adds("b", MEND, "---", MEND));
  await colibri.reaches(second, { attempts: 2, ready: true });
  await land(first.id);
  await colibri.call("task.reply", { id: first.id, text: "One more thing." });
  await colibri.blocked(first);
  commit(repo, { log: "start\na\nmine\n" });
  await colibri.reaches(second, { attempts: 3, ready: true });
  await colibri.cli("cancel", first.id);
  await settled();
  expect(await colibri.task(second.id)).toMatchObject({ attempts: 3, ready: true });
});
