import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { familyOf, processInfo, signalAll } from "../../src/ground/host/processes.ts";
import { COLIBRI, Colibri, processesWith } from "../support/colibri.ts";
import { onCleanup } from "../support/scratch.ts";
import { until } from "../support/until.ts";

/** A process that ends with the test, along with whatever it started. */
export function background(argv, options = {}) {
  const child = Bun.spawn(argv, { env: { PATH: process.env.PATH }, stderr: "ignore", detached: true, ...options });
  onCleanup(async () => {
    const family = familyOf(child.pid);
    child.kill();
    await child.exited;
    signalAll(
      family.filter(({ pid, startedAt }) => processInfo(pid)?.startedAt === startedAt),
      "SIGKILL",
    );
  });
  return child;
}

/** `colibri node` with a state directory of its own. `daemon` is the node's process. */
export class Node extends Colibri {
  constructor(options) {
    super(options);
    this.starts = 0;
    onCleanup(() => this.kill("SIGTERM"));
  }

  run(...args) {
    this.output = join(this.home, `output-${++this.starts}`);
    this.daemon = Bun.spawn([...this.wrapper, COLIBRI, "node", "--json", ...args], {
      env: this.env,
      stdout: Bun.file(this.output),
      stderr: Bun.file(join(this.home, "stderr")),
    });
    return this;
  }

  /** Waits for the node to say that it is in this state. */
  says(state) {
    return until(() => {
      const lines = readFileSync(this.output, "utf8").split("\n").slice(0, -1);
      const news = JSON.parse(lines.at(-1) ?? "{}");
      if (news.error) throw new Error(news.error.message);
      return news.state === state && news;
    }, `the node to be ${state}`);
  }

  /** Waits until its request has arrived, and gives the code that it shows. */
  async asks(gateway) {
    const { code } = await this.says("pairing");
    await until(async () => (await gateway.call("node.pending")).requests.some((request) => request.code === code));
    return code;
  }

  runners() {
    const attempts = join(this.home, "node/attempts");
    const states = existsSync(attempts) ? [...new Bun.Glob("*").scanSync({ cwd: attempts, onlyFiles: false })] : [];
    return states.flatMap((name) => processesWith(join(attempts, name)));
  }

  /** The paths in its attempts' directories that match. */
  find(pattern) {
    return Promise.try(() => [
      ...new Bun.Glob(`node/attempts/${pattern}`).scanSync({ cwd: this.home, absolute: true }),
    ]).catch(() => []);
  }

  blocked(task) {
    return until(
      async () => (await this.find(`*/tasks/${task.id}/*/tmp/*/blocked`)).sort().at(-1),
      `task ${task.id} to block`,
    );
  }
}

export async function pairNode(gateway, name, { args = [], ...options } = {}) {
  const pin = gateway.fingerprint ? ["--fingerprint", gateway.fingerprint] : [];
  const node = new Node(options).run("--url", gateway.url, "--name", name, ...pin, ...args);
  await gateway.call("node.approve", { code: await node.asks(gateway) });
  await node.says("connected");
  return Object.assign(node, { name });
}
