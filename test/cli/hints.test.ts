import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { COLIBRI, startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";

test("a forgotten or mistyped --repo, and a command in quotes, are pointed out", async () => {
  const repo = makeRepo({ "src/a": "" });
  const colibri = await startColibri({ config: `repos.shop.path = "${repo}"` });
  const intake = (cwd, ...args) => colibri.cli("intake-task", "--title", "A task", ...args, { cwd });
  expect((await intake(join(repo, "src"))).stderr).toContain("add: --repo .");
  expect((await intake(repo, "--repo", ".")).stderr).toBe("");
  expect((await intake(scratch())).stderr).toBe("");
  expect((await intake(repo, "--repo", "shpo")).stderr).toContain("which has: shop.");
  expect((await intake(scratch(), "--follow", "--", "npm run format")).stdout).toContain("as separate words");
});

test("Ctrl-C during --follow says that the task goes on, and it does", async () => {
  const colibri = await startColibri();
  const argv = [COLIBRI, "intake-task", "--title", "Slow", "--follow", "--", "sh", "-c", WAIT_FOR_RELEASE];
  const child = Bun.spawn(argv, { env: colibri.env, stderr: "pipe" });
  const task = await until(async () => (await colibri.call("task.list", {})).tasks[0]);
  await colibri.blocked(task);
  child.kill("SIGINT");
  expect(await child.stderr.text()).toContain(`colibri cancel ${task.id}`);
  await child.exited;
  expect(child.signalCode).toBe("SIGINT");
  await colibri.release(task);
  expect((await colibri.finished(task)).status).toBe("done");
});

test("following a log ends with its reader, and a slow reader gets all of it", async () => {
  const colibri = await startColibri();
  const piped = (id, reader) =>
    Bun.spawn(["sh", "-c", `"$0" logs -f ${id} | ${reader}`, COLIBRI], { env: colibri.env }).stdout.text();
  const endless = await colibri.intake({ command: ["sh", "-c", "while sleep 0.1; do echo more; done"] });
  expect(await piped(endless.id, "head -1")).toStartWith("Attempt 1");
  await colibri.cli("cancel", endless.id);
  const long = await colibri.shell("seq 100000");
  expect(await piped(long.id, "while read -r _; do echo; done | wc -l").then(Number)).toBeGreaterThan(100_000);
});

test("doctor --repo tells of a missing key, and of a tool that is a link to somewhere hidden", async () => {
  const tools = scratch({ "real/tool": "#!/bin/sh\n" });
  mkdirSync(join(tools, "links"));
  symlinkSync(join(tools, "real/tool"), join(tools, "links/tool"));
  const config = `repos.app = { path = "${makeRepo()}", verify = "tool" }
    providers.local = { api = "openai-chat", base_url = "http://127.0.0.1:1/v1", api_key_env = "NOT_EXPORTED" }
    agents.coder = { harness = "test", provider = "local", model = "small" }`;
  const colibri = await startColibri({ config, env: { PATH: `${tools}/links:${process.env.PATH}` } });
  const { stdout } = await colibri.cli("doctor", "--repo", "app");
  expect(stdout).toContain("NOT_EXPORTED");
  expect(stdout).toContain(`add ${tools}/real/tool to \`mounts\``);
});

test("notify test gives a command's complaint, and a config that is not in force is pointed out", async () => {
  const config = 'notify.desk.command = ["sh", "-c", "echo no display >&2; exit 1"]';
  const colibri = await startColibri({ config });
  expect((await colibri.cli("notify", "test")).stdout).toContain("code 1. no display");
  writeFileSync(join(colibri.home, "config.toml"), `${config}\nbudget.daly_usd = 1`);
  await until(async () => (await colibri.call("status")).configProblem);
  expect(await colibri.cli("notify", "test")).toMatchObject({ code: 2, stderr: expect.stringContaining("daly_usd") });
  const plan = join(scratch({ "plan.yaml": "tasks: [{ title: One }, { title: Two }]" }), "plan.yaml");
  for (const args of [
    ["--title", "A task"],
    ["--file", plan],
  ]) {
    const { stderr } = await colibri.cli("intake-task", ...args, { cwd: scratch() });
    expect(stderr).toMatch(/^warning: .* not in force: .*daly_usd.*\n$/);
  }
});

test("a failed setup's output keeps its lines", async () => {
  const colibri = await startColibri({ config: `repos.app = { path = "${makeRepo()}", setup = "seq 2; false" }` });
  const { id } = await colibri.shell("true", { repo: "app" });
  expect((await colibri.cli("show", id)).stdout).toContain("code 1: 1\n  2\n");
});
