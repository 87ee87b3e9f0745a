import type { Client } from "../../src/ground/client/client.ts";
import { openBridge, TEST_AGENT } from "../../test/mcp/clients.ts";
import { COLIBRI } from "../../test/support/colibri.ts";
import { mustRun, type ProcessOptions } from "../support/measure.ts";
import type { Filled } from "./ledger/filled.ts";

/** One round of some calls. What goes through the scene is timed, and set-up goes through its `colibri`, which is not. */
export type Case = (on: Scene, round: number) => Promise<unknown>;

const OPEN_GUARDS = {
  COLIBRI_MCP_WRITE: "1",
  COLIBRI_MCP_SPAWN: "1",
  COLIBRI_MCP_SPAWN_ALLOWLIST: TEST_AGENT,
  COLIBRI_MCP_EXTERNAL_CALL: "1",
};

/** A filled ledger, with the timings taken on it. */
export class Scene {
  readonly times = new Map<string, number[]>();
  declare colibri: Filled["colibri"];
  declare repo: string;
  declare id: string;
  declare bridge: Awaited<ReturnType<typeof openBridge>>;
  private readonly fixtures = new Map<unknown, unknown>();

  static async open(filled: Filled): Promise<Scene> {
    const bridge = await openBridge(filled.colibri, OPEN_GUARDS);
    // The first call is slow, whichever tool it is for.
    await bridge.use("colibri_status");
    return Object.assign(new Scene(), filled, { bridge });
  }

  /** Makes something on first use, and gives the same from then on. */
  once<Fixture>(make: (on: Scene) => Fixture): Fixture {
    return this.fixtures.getOrInsertComputed(make, () => make(this)) as Fixture;
  }

  async time<Value>(name: string, action: () => Promise<Value>): Promise<Value> {
    const start = performance.now();
    const value = await action();
    this.times.getOrInsert(name, []).push(performance.now() - start);
    return value;
  }

  /** `name` is a method, and after a space whatever tells this call from others of it. */
  call(name: string, params?: object, client: Client = this.colibri.client) {
    return this.time(name, () => client.request(name.split(" ")[0], params));
  }

  /** Runs the words of `line`, which name the timing, and then `values`. A last one that is an object holds options. */
  cli(line: string, ...values: (string | ProcessOptions)[]): Promise<string> {
    const options: ProcessOptions = typeof values.at(-1) === "object" ? values.pop() : {};
    const env = { ...this.colibri.env, ...options.env };
    return this.time(`colibri ${line}`, () => mustRun([COLIBRI, ...line.split(" "), ...values], { ...options, env }));
  }

  /** Times a command that runs on, up to the first thing that it prints. */
  async firstOutput(line: string, values: string[], { env, stdin }: ProcessOptions = {}): Promise<void> {
    const child = await this.time(`colibri ${line}`, async () => {
      const argv = [COLIBRI, ...line.split(" "), ...values];
      const started = Bun.spawn(argv, { env: { ...this.colibri.env, ...env }, stdin: "pipe", stderr: "pipe" });
      started.stdin.write(stdin ?? "");
      if ((await started.stdout.getReader().read()).done) throw new Error(await started.stderr.text());
      return started;
    });
    child.kill();
    await child.exited;
  }

  tool(name: string, input?: object) {
    return this.time(`MCP colibri_${name}`, () => this.bridge.use(`colibri_${name}`, input));
  }
}
