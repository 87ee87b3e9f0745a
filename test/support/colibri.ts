import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { dialSocket } from "../../src/ground/client/bun-socket.ts";
import { Client } from "../../src/ground/client/client.ts";
import { listProcesses, signalAll } from "../../src/ground/host/processes.ts";
import { removeCgroup } from "../../src/processes/runner/limits/cgroup.ts";
import { onCleanup, scratch } from "./scratch.ts";
import { until } from "./until.ts";

export const ROOT = join(import.meta.dir, "../..");
export const COLIBRI = join(ROOT, "dist/colibri");

/** The pids of the processes that have `word` among their arguments. */
export function processesWith(word) {
  return listProcesses()
    .map(({ pid }) => pid)
    .filter((pid) => {
      try {
        return readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0").includes(word);
      } catch {
        return false;
      }
    });
}

/** The built program with a scratch state directory and home, and an otherwise empty environment. */
export class Colibri {
  constructor({ config = "", env = {}, files = {}, wrapper = [], program = COLIBRI } = {}) {
    this.program = program;
    this.wrapper = wrapper;
    this.home = scratch({ "config.toml": config, ...files });
    this.socket = join(this.home, "colibri.sock");
    this.env = { PATH: process.env.PATH, HOME: scratch(), COLIBRI_HOME: this.home, ...env };
    this.clients = [];
    onCleanup(async () => {
      await this.kill();
      // A runner's arguments name this test's own state directory.
      signalAll(
        this.runners().map((pid) => ({ pid })),
        "SIGKILL",
      );
      await until(() => this.runners().length === 0);
      const locks = new Bun.Glob("tasks/*/*/lock").scanSync(this.home);
      for (const lock of locks) await removeCgroup(lock.split("/").slice(1, 3).join("."));
    });
  }

  async start() {
    this.daemon = Bun.spawn([...this.wrapper, this.program, "daemon"], {
      env: this.env,
      stderr: Bun.file(join(this.home, "stderr")),
    });
    this.client = await until(async () => {
      if (this.daemon.exitCode !== null) throw new Error(`The daemon ended: ${this.daemonLog()}`);
      // The last daemon's socket can outlive it for a moment, so only an answer counts.
      const client = await this.connect().catch(() => undefined);
      return (await client?.request("status").catch(() => undefined)) && client;
    });
    return this;
  }

  async kill(signal = "SIGKILL") {
    this.daemon?.kill(signal);
    await this.daemon?.exited;
    for (const client of this.clients.splice(0)) client.close();
  }

  async restart() {
    await this.kill();
    return this.start();
  }

  async connect() {
    const client = await Client.open(dialSocket(this.socket));
    this.clients.push(client);
    return client;
  }

  daemonLog() {
    return existsSync(join(this.home, "stderr")) ? readFileSync(join(this.home, "stderr"), "utf8") : "";
  }

  runners() {
    const runners = processesWith("runner");
    return processesWith(this.home).filter((pid) => runners.includes(pid));
  }

  async configure(config) {
    writeFileSync(join(this.home, "config.toml"), config);
    await this.call("config.reload");
  }

  call(method, params) {
    return this.client.request(method, params);
  }

  /** Runs the CLI. A last argument that is an object holds `cwd`, `env` and `stdin`. */
  async cli(...args) {
    const { cwd, env, stdin } = typeof args.at(-1) === "object" ? args.pop() : {};
    const child = Bun.spawn([this.program, ...args], {
      cwd,
      env: { ...this.env, ...env },
      stdin: stdin === undefined ? "ignore" : Buffer.from(stdin),
      stderr: "pipe",
    });
    const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    return { stdout, stderr, code };
  }

  async json(...args) {
    return JSON.parse((await this.cli("--json", ...args)).stdout);
  }

  async intake(params) {
    return (await this.call("task.intake", { title: "A task", ...params })).task;
  }

  /** Submits a script for the test agent, one step a line. */
  script(steps, params) {
    return this.intake({ agent: "test", description: steps.join("\n"), ...params });
  }

  async task(id) {
    return (await this.call("task.get", { id })).task;
  }

  /** Waits for a task, or the promise of one, to finish. */
  async finished(task) {
    const { id } = await task;
    await this.call("task.wait", { id, timeoutMs: 50_000 });
    return this.task(id);
  }

  /** Waits until a task has these fields. */
  async reaches(task, fields) {
    const { id } = await task;
    let last = null;
    const matches = async () => {
      last = await this.task(id);
      return Bun.deepMatch(fields, last) && last;
    };
    return until(matches, JSON.stringify(fields)).catch((error) => {
      throw new Error(`${error.message}; the task is ${JSON.stringify(last)}`);
    });
  }

  async events(id) {
    const events = [];
    for (let after = 0, more = true; more; ) {
      const page = await this.call("task.log", { id, after });
      events.push(...page.entries.map(({ event }) => event));
      after = page.entries.at(-1)?.no;
      more = page.more;
    }
    return events;
  }

  /** All that a task's programs and tools printed. */
  async output(id) {
    const events = await this.events(id);
    return events
      .map((event) => (event.type === "output" ? event.text : event.type === "tool_end" ? event.output : ""))
      .join("");
  }

  /** Runs shell text as a plain command, and gives the finished task with its output. */
  async shell(text, params) {
    const task = await this.finished(this.intake({ command: ["sh", "-c", text], ...params }));
    return { ...task, output: await this.output(task.id) };
  }

  workspaceOf(task) {
    return join(this.home, "tasks", task.id, "workspace");
  }

  /** Lets a task go on that is blocked in `WAIT_FOR_RELEASE`. */
  async release(task) {
    writeFileSync((await this.blocked(task)).replace(/blocked$/, "released"), "");
  }

  blocked(task) {
    const root = join(this.home, "tasks", task.id);
    const marks = new Bun.Glob("*/tmp/*/blocked");
    const find = () => [...marks.scanSync({ cwd: root, absolute: true })].sort().at(-1);
    // With no sandbox, a long path is swapped for a short one.
    const isShort = (name) => name.startsWith(`colibri-${task.id}.`);
    const short = (name) => [...new Bun.Glob("t/*/blocked").scanSync({ cwd: join("/tmp", name), absolute: true })];
    const findAnywhere = () => find() ?? readdirSync("/tmp").filter(isShort).flatMap(short)[0];
    return until(() => Promise.try(findAnywhere).catch(() => undefined), `task ${task.id} to block`);
  }
}

/** Shell text that blocks a task until the test calls `release`. */
export const WAIT_FOR_RELEASE = "touch $TMPDIR/blocked; until [ -e $TMPDIR/released ]; do sleep 0.05; done";

export function startColibri(options) {
  return new Colibri(options).start();
}
