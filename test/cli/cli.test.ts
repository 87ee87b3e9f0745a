import { expect, test } from "bun:test";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { GROUPS } from "../../src/faces/cli/groups.ts";
import { LINKS } from "../../src/faces/cli/links.ts";
import { loadConfig } from "../../src/ground/config/load.ts";
import { processInfo } from "../../src/ground/host/processes.ts";
import { COLIBRI, Colibri, ROOT, startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { onCleanup, scratch } from "../support/scratch.ts";

const COMMANDS = GROUPS.flatMap(({ commands }) => Object.keys(commands));

test("every command has help with --json, and examples or subcommands", async () => {
  const colibri = new Colibri();
  expect(new Set(COMMANDS).size).toBe(COMMANDS.length);
  for (const name of COMMANDS) {
    const { stdout, code } = await colibri.cli(name, "--help");
    expect([name, code, stdout.includes("--json"), /Examples:|Commands:/.test(stdout)]).toEqual([name, 0, true, true]);
  }
});

test("each link equals its subcommand", async () => {
  const colibri = new Colibri();
  for (const [link, subcommand] of Object.entries(LINKS)) {
    const { stdout } = Bun.spawnSync([join(ROOT, "dist", link), "--help"], { env: colibri.env });
    expect(stdout.toString()).toBe((await colibri.cli(subcommand, "--help")).stdout);
  }
});

test("start and stop can be repeated, and with no daemon the error says what to do", async () => {
  const colibri = new Colibri();
  onCleanup(() => colibri.cli("stop"));
  expect(await colibri.cli("status")).toMatchObject({ code: 3, stderr: expect.stringContaining("colibri start") });
  const { pid } = await colibri.json("start");
  expect(await colibri.json("start")).toMatchObject({ pid, started: false });
  expect((await colibri.json("stop")).stopped).toBe(true);
  expect(processInfo(pid)).toBeUndefined();
  expect((await colibri.json("stop")).stopped).toBe(false);
  expect(readFileSync(join(colibri.home, "logs/daemon.log"), "utf8")).toContain('"message":"Stopped"');
});

test("the socket is looked for in --socket, then the variable, then the home", async () => {
  const [home, variable, flag] = await Promise.all([1, 2, 3].map(() => startColibri()));
  const env = { COLIBRI_DAEMON_SOCKET: variable.socket };
  expect((await home.json("status")).pid).toBe(home.daemon.pid);
  expect((await home.json("status", { env })).pid).toBe(variable.daemon.pid);
  expect((await home.json("status", "--socket", flag.socket, { env })).pid).toBe(flag.daemon.pid);
});

test("exit codes tell the outcomes apart, and errors are JSON when asked", async () => {
  const colibri = await startColibri();
  const { task } = await colibri.json("create-task", "--title", "t");
  const codeOf = async (...args) => (await colibri.cli(...args)).code;
  expect(await codeOf("intake-task", "-t", "t", "-f", "--", "true")).toBe(0);
  expect(await codeOf("intake-task", "-t", "t", "-f", "--", "false")).toBe(1);
  expect(await codeOf("list-tasks", "--status", "bored")).toBe(2);
  expect(await codeOf("show", "iiii")).toBe(4);
  expect(await codeOf("retry", task.id)).toBe(5);
  expect(await codeOf("wait", task.id, "--timeout", "50ms")).toBe(6);
  expect(await colibri.json("show", "iiii")).toMatchObject({ error: { code: "NOT_FOUND" } });
  expect(await colibri.json("call", "task.get", "-", { stdin: JSON.stringify({ id: task.id }) })).toMatchObject({
    task,
  });
});

test("titles and output stay text in every view, and NO_COLOR wins", async () => {
  const colibri = await startColibri();
  const nasty = "a\x1b]0;x\x07\x9b2J\r\u2028\u202e%s";
  const steps = `say: ${nasty}\nrun: printf '\\033[2Jb\\r'; touch "$(printf 'c\\033d')"`;
  const task = await colibri.finished(
    colibri.script([steps], {
      title: `${nasty}\nforged line`,
      repo: makeRepo(),
      verify: "printf '\\033c'; false",
      maxAttempts: 1,
    }),
  );
  const views = [["list-tasks"], ["snapshot"], ...["show", "logs", "session", "wait"].map((verb) => [verb, task.id])];
  for (const view of [...views, ...views.map((args) => [...args, "--json"])]) {
    const { stdout } = await colibri.cli(...view, { env: { FORCE_COLOR: "1", NO_COLOR: "1" } });
    expect(stdout).toContain("%s");
    expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u2028\u202e]/u);
    expect(stdout).not.toMatch(/^forged/m);
  }
  expect((await colibri.cli("list-tasks", { env: { FORCE_COLOR: "1" } })).stdout).toContain("\x1b[31mfailed");
});

test("logs -f carries on across a restart of the daemon, and repeats nothing", async () => {
  const colibri = await startColibri();
  const task = await colibri.intake({ command: ["sh", "-c", `echo one; ${WAIT_FOR_RELEASE}; echo two`] });
  const following = Bun.spawn([COLIBRI, "logs", "-f", task.id], { env: colibri.env });
  onCleanup(() => following.kill());
  let text = "";
  for await (const chunk of following.stdout) {
    text += Buffer.from(chunk);
    if (!text.endsWith("one\n")) continue;
    await colibri.restart();
    await colibri.release(task);
  }
  expect(text).toMatch(/\n {2}one\n {2}two\n.* done/);
  expect(text.match(/one\n/g)).toHaveLength(1);
});

test("init writes a config that loads, without the key, and later only adds repositories", async () => {
  const bin = scratch();
  symlinkSync(join(ROOT, "node_modules/.bin/pi"), join(bin, "pi"));
  const colibri = new Colibri({
    env: { COLIBRI_HOME: scratch(), PATH: `${bin}:/usr/bin:/bin`, OPENAI_API_KEY: "sk-planted" },
  });
  const { path, toml } = await colibri.json("init", { cwd: scratch() });
  expect(loadConfig(path).agents.pi).toMatchObject({ harness: "pi", provider: "openai" });
  expect(toml).not.toContain("sk-planted");
  const manifest = JSON.stringify({ scripts: { test: "node t.js" }, dependencies: {} });
  const repo = makeRepo({ "package.json": manifest, "package-lock.json": "{}" }, 'my "shop"');
  for (const written of [true, false]) expect((await colibri.json("init", { cwd: repo })).written).toBe(written);
  expect(readFileSync(path, "utf8")).toStartWith(toml);
  expect(Object.values(loadConfig(path).repos)).toMatchObject([
    { path: repo, setup: "npm ci", verify: "npm run test" },
  ]);

  expect((await colibri.cli("doctor")).code).toBe(0);
  expect(await colibri.cli("doctor", { env: { OPENAI_API_KEY: "" } })).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("OPENAI_API_KEY is not set"),
  });
});

test("bash completes commands and their options", async () => {
  const { stdout: script } = await new Colibri().cli("completion", "bash");
  const complete = (...words) =>
    Bun.spawnSync([
      "bash",
      "-c",
      `${script}\nCOMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _colibri; echo "\${COMPREPLY[*]}"`,
      "bash",
      "colibri",
      ...words,
    ]).stdout.toString();
  expect(complete("inta")).toBe("intake-task\n");
  expect(complete("intake-task", "--title", "x", "--ver")).toBe("--verify\n");
  expect(complete("audit", "v")).toBe("verify\n");
});

test("nothing in the working directory is loaded", async () => {
  const cwd = scratch({ "bunfig.toml": 'preload = ["./a.js"]', "a.js": 'console.log("ran")', ".env": "FORCE_COLOR=1" });
  const colibri = await startColibri();
  expect((await colibri.cli("status", { cwd })).stdout).toStartWith("Daemon ");
});

test("help leads with the dozen commands of daily use, and lists every command once", async () => {
  const { stdout } = await new Colibri().cli("--help");
  const listed = [...stdout.matchAll(/^ {2}([a-z][\w-]*) /gm)].map(([, name]) => name);
  expect(listed.slice(0, 12).join(" ")).toBe(
    "init start intake-task tui web report show diff reply accept reject land",
  );
  expect(listed.toSorted()).toEqual([...COMMANDS, "help"].toSorted());
});
