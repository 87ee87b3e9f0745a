import { expect, test } from "bun:test";
import { copyFileSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { startSpending } from "../cost/spending.ts";
import { heldWrite } from "../dashboards/night.ts";
import { website } from "../gate/support.ts";
import { DONE, PROGRAMS } from "../harnesses/programs.ts";
import { chatModel, withAgent } from "../support/chat-model.ts";
import { COLIBRI, Colibri, startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { onSmallDisk } from "./small-disk.ts";

test("a deadline counts work, and not a wait for the daemon, an approval or room under a cap", async () => {
  const timeoutSeconds = 10;
  const [answer, resumed] = [Promise.withResolvers(), Promise.withResolvers()];
  const crowded = await startSpending(() => answer.promise, { rest: "[budget]\ndaily_usd = 0.1" });
  const away = await startSpending(() => resumed.promise);
  await crowded.calls(1);
  await until(() => crowded.model.requests.length === 1);
  const forRoom = await crowded.colibri.reaches(crowded.calls(1, { timeoutSeconds }), { reason: "room" });
  const forApproval = await crowded.colibri.reaches(crowded.colibri.script([heldWrite().step], { timeoutSeconds }), {
    reason: "approval",
  });
  const forDaemon = await away.calls(2, { timeoutSeconds });
  await until(() => away.model.requests.length === 1);
  await away.colibri.kill();
  resumed.resolve({ text: "ok" });

  // This one began last and does work, so the others' time is up once its is.
  const working = crowded.colibri.script(["sleep: 50"], { timeoutSeconds: timeoutSeconds + 1 });
  expect(await crowded.colibri.finished(working)).toMatchObject({ status: "failed", reason: "timeout" });
  answer.resolve({ text: "ok" });
  const [approval] = (await crowded.colibri.call("approval.list")).approvals;
  await crowded.colibri.call("approval.decide", { id: approval.id, decision: "approve" });
  await away.colibri.start();
  const ends = [
    crowded.colibri.finished(forRoom),
    crowded.colibri.finished(forApproval),
    away.colibri.finished(forDaemon),
  ];
  expect((await Promise.all(ends)).map(({ status }) => status)).toEqual(["done", "done", "done"]);
});

test("time in a call that hangs and then fails is given back, and time in one that is answered is not", async () => {
  const timeoutSeconds = 10;
  const [fails, answers] = [Promise.withResolvers(), Promise.withResolvers()];
  const replies = [fails.promise, answers.promise];
  const { model, colibri, calls } = await startSpending(() => replies.shift() ?? { text: "ok" });
  const hung = await calls(1, { timeoutSeconds });
  await until(() => model.requests.length === 1);
  const slow = await calls(2, { timeoutSeconds });
  await until(() => model.requests.length === 2);

  // This one began last and does work, so the others' time is up once its is.
  await colibri.finished(colibri.script(["sleep: 50"], { timeoutSeconds }));
  fails.resolve({ status: 504, error: "Gateway timeout" });
  answers.resolve({ text: "ok" });
  expect(await colibri.finished(hung)).toMatchObject({ status: "done", attempts: 1 });
  expect(await colibri.finished(slow)).toMatchObject({ status: "failed", reason: "timeout" });
});

test("an upgrade to a new directory leaves live tasks whole, and the old program goes once they have ended", async () => {
  const colibri = new Colibri();
  const install = () => {
    const program = join(scratch(), "colibri");
    copyFileSync(COLIBRI, program);
    colibri.wrapper = ["sh", "-c", 'exec "$0" daemon', program];
    return program;
  };
  const old = install();
  await colibri.start();
  const task = await colibri.script([`run: ${WAIT_FOR_RELEASE}`, "write: a.txt a"], {
    repo: makeRepo(),
    verify: "test -e a.txt",
  });
  await colibri.blocked(task);
  install();
  rmSync(dirname(old), { recursive: true });
  await colibri.restart();
  const kept = async () => (await colibri.cli("gc")) && readdirSync(join(colibri.home, "programs"));
  expect(await kept()).toHaveLength(2);
  await colibri.release(task);
  expect(await colibri.finished(task)).toMatchObject({ status: "done", changes: { paths: ["a.txt"] } });
  expect(await kept()).toHaveLength(1);
});

test.each(["a model call", "a tool call", "the last reply"])(
  "a disk that fills before %s costs no try",
  async (moment) => {
    const full = Promise.withResolvers();
    const shell = PROGRAMS.pi.shell;
    const replies = [shell("echo a > a.txt"), shell("echo b > b.txt"), DONE];
    const held = { "a model call": 0, "a tool call": 1, "the last reply": 2 }[moment];
    const model = chatModel(async ({ messages }) => {
      const turn = messages.filter(({ role }) => role === "tool").length;
      if (turn === held) await full.promise;
      return replies[turn] ?? DONE;
    });
    const { config, env } = withAgent(model, "pi", {
      command: PROGRAMS.pi.command,
      top: 'limits.min_free_disk = "1MB"',
    });
    const { colibri, fill, free } = await onSmallDisk(config, env);
    const task = await colibri.intake({ repo: makeRepo(), verify: "test -e README.md", maxAttempts: 1 });
    await until(() => model.requests.length > held);
    expect(() => fill(50)).toThrow("ENOSPC");
    full.resolve();
    // Nothing can be written meanwhile, so there is no sign to wait for.
    await Bun.sleep(3000);
    free();
    expect(await colibri.finished(task)).toMatchObject({ status: "done" });
    expect(JSON.stringify(model.requests.map(({ body }) => body))).not.toContain("ledger could not be written");
  },
);

test("a setup that fails for want of the network while the daemon is away is run again", async () => {
  const [site, repo] = [website(), makeRepo()];
  const setup = `${WAIT_FOR_RELEASE}; curl -sS --fail --noproxy '' ${site.url}`;
  const gate = '[gate]\nallow_hosts = ["127.0.0.1"]\n[approvals]\noutage_wait = "1ms"';
  const colibri = await startColibri({
    config: `${gate}\n[repos.shop]\npath = "${repo}"\nsetup = ${JSON.stringify(setup)}`,
  });
  const task = await colibri.script(["say: ok"], { repo, maxAttempts: 1 });
  await colibri.blocked(task);
  await colibri.kill();
  await colibri.release(task);
  const spools = () => [...new Bun.Glob(`tasks/${task.id}/*/spool*`).scanSync({ cwd: colibri.home, absolute: true })];
  await until(() => spools().some((spool) => readFileSync(spool, "utf8").includes('"ended"')));
  await colibri.start();
  await colibri.reaches(task, { attempts: 2 });
  await colibri.release(task);
  expect(await colibri.finished(task)).toMatchObject({ status: "done" });
});
