import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CALL_USD, startSpending } from "../cost/spending.ts";
import { COLIBRI, Colibri, startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { commit, git, makeRepo } from "../support/repo.ts";
import { onCleanup, scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";

test("a backup brings tasks, settings and work saved from a shallow clone to a new state directory", async () => {
  const colibri = await startColibri({ config: "max_running = 5", files: { "provider.env": "KEY=made-up" } });
  const origin = makeRepo();
  commit(origin, { "second.txt": "" });
  const repo = scratch();
  git(repo, "clone", "--quiet", "--depth=1", `file://${origin}`, ".");
  const task = await colibri.finished(colibri.script(["write: a.txt a"], { repo }));
  const loose = await colibri.shell("echo notes >notes.txt");
  const { file } = await colibri.json("backup", scratch());
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect((await colibri.cli("backup", file)).stderr).toContain("overwrites nothing");
  git(repo, "branch", "--delete", "--force", task.branch);
  git(repo, "-c", "gc.reflogExpireUnreachable=now", "gc", "--quiet", "--prune=now");

  const home = join(scratch(), "new");
  const other = new Colibri({ env: { COLIBRI_HOME: home } });
  Object.assign(other, { home, socket: join(home, "colibri.sock") });
  expect((await other.cli("restore", file)).code).toBe(0);
  await other.start();
  expect((await other.call("status")).maxRunning).toBe(5);
  expect(existsSync(join(home, "provider.env"))).toBe(false);
  expect(readFileSync(join(other.workspaceOf(loose), "notes.txt"), "utf8")).toBe("notes\n");
  expect((await other.json("land", task.id)).landings[0].state).toBe("landed");
  expect(readFileSync(join(repo, "a.txt"), "utf8")).toBe("a\n");
  expect((await other.call("audit.verify")).intact).toBe(true);
});

test("a restore fences off earlier runners, and runs no command a second time", async () => {
  const colibri = await startColibri({ config: "max_running = 2" });
  const agent = await colibri.script([`run: ${WAIT_FOR_RELEASE}`, "write: a.txt a"], { repo: makeRepo() });
  const command = await colibri.intake({ command: ["sh", "-c", WAIT_FOR_RELEASE] });
  const queued = await colibri.intake({ command: ["true"] });
  await Promise.all([colibri.blocked(agent), colibri.blocked(command)]);
  const { file } = await colibri.json("backup", scratch());
  const later = await colibri.intake({ title: "After the backup" });
  expect((await colibri.cli("restore", file)).stderr).toContain("A daemon is running");

  const earlier = colibri.runners();
  expect(earlier).toHaveLength(2);
  await colibri.kill();
  const { replaced } = await colibri.json("restore", file);
  expect(existsSync(join(replaced, "tasks", agent.id, "workspace/README.md"))).toBe(true);
  await colibri.start();
  await until(() => !colibri.runners().some((pid) => earlier.includes(pid)));
  expect(await colibri.task(command.id)).toMatchObject({ status: "failed", reason: "lost" });
  expect((await colibri.call("report.get")).needsYou).toMatchObject([
    { task: { id: queued.id, reason: "restored" }, next: `colibri retry ${queued.id}` },
  ]);
  expect((await colibri.cli("show", later.id)).code).toBe(4);
  await colibri.release(agent);
  expect(await colibri.finished(agent)).toMatchObject({ status: "done", attempts: 2, changes: { paths: ["a.txt"] } });
});

test("a schedule that fired after the backup does not fire again", async () => {
  const colibri = await startColibri();
  await colibri.call("schedule.create", { name: "once", at: "in 1h", task: { title: "Once" } });
  await colibri.kill();
  const ledger = new Database(join(colibri.home, "ledger/colibri.sqlite"));
  ledger.run("UPDATE schedules SET next_at = ?1, timing = json_set(timing, '$.at', ?1)", [Date.now()]);
  ledger.close();
  const { file } = await colibri.json("backup", scratch());
  const outcome = async () => {
    await colibri.start();
    return until(async () => (await colibri.call("schedule.list")).schedules[0].last?.outcome);
  };
  expect(await outcome()).toBe("submitted");
  await colibri.kill();
  await colibri.cli("restore", file);
  expect(await outcome()).toBe("missed");
});

test("a damaged backup changes nothing", async () => {
  const colibri = await startColibri();
  const task = await colibri.intake();
  const { file } = await colibri.json("backup", scratch());
  await colibri.kill();
  writeFileSync(file, readFileSync(file).subarray(0, 1000));
  expect(await colibri.cli("restore", file)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("not restored"),
  });
  await colibri.start();
  expect((await colibri.task(task.id)).status).toBe("queued");
});

test("access that was ended stays ended, and money that was spent stays spent", async () => {
  const { colibri, calls, total } = await startSpending();
  for (const name of ["kept", "stolen"]) await colibri.call("token.create", { name, scopes: ["admin"] });
  const { file } = await colibri.json("backup", scratch());
  await colibri.call("token.revoke", { token: "stolen" });
  await colibri.finished(calls(1));
  await colibri.kill();
  expect((await colibri.cli("restore", file)).stdout).toContain("the token stolen");
  await colibri.start();
  expect((await colibri.call("token.list")).tokens).toMatchObject([{ name: "kept" }]);
  expect((await total()).costUsd).toBe(CALL_USD);

  // With the ledger gone, nothing shows which of them were revoked.
  await colibri.kill();
  rmSync(join(colibri.home, "ledger"), { recursive: true });
  expect((await colibri.json("restore", file)).ended).toEqual(["the token kept", "the token stolen"]);
  expect((await (await colibri.start()).call("token.list")).tokens).toEqual([]);
});

test("what a killed backup leaves goes with the next sweep, and not while it is at work", async () => {
  const colibri = await startColibri();
  const tools = scratch({ tar: '#!/bin/sh\ntouch "$3"\nwhile kill -0 $PPID; do sleep 0.05; done' });
  const target = scratch();
  const backup = Bun.spawn([COLIBRI, "backup", target], {
    env: { ...colibri.env, PATH: `${tools}:${colibri.env.PATH}` },
  });
  onCleanup(() => backup.kill("SIGKILL"));
  const left = () => [
    ...readdirSync(target),
    ...readdirSync(colibri.home).filter((name) => name.startsWith("staging-")),
  ];
  await until(() => readdirSync(target).length > 0);
  await colibri.cli("gc");
  expect(left()).toHaveLength(3);
  backup.kill("SIGKILL");
  await backup.exited;
  await colibri.cli("gc");
  expect(left()).toEqual([]);
});
