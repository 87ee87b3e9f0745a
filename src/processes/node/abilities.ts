import { homedir, hostname } from "node:os";
import type { Config } from "../../ground/config/schema.ts";
import { PLATFORM, probeCapabilities } from "../../ground/host/inventory.ts";
import { VERSION } from "../../ground/host/self.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import { type Hello, type Order, type Press, RUN_TASKS } from "../../ground/protocol/methods/nodes.ts";
import { type CommandParams, type NodeCommand, parseCommand } from "../../ground/protocol/node-commands.ts";
import { findBrowser } from "./canvas/browser.ts";
import { Canvas } from "./canvas/canvas.ts";
import { probePermissions } from "./permissions.ts";
import type { Runners } from "./runners.ts";
import { systemNotify } from "./system-notify.ts";
import { systemRun } from "./system-run.ts";

/** How many results of calls with an idempotency key are kept for a repeat. */
const KEPT_RESULTS = 100;

type Commands = {
  [Command in NodeCommand]: (params: CommandParams<Command>, deadline: AbortSignal, order: string) => Promise<unknown>;
};

/** What this machine does for its gateway. Its owner's settings decide that, whatever the gateway sends. */
export class Abilities {
  private readonly canvas: Canvas;
  private readonly commands: Commands;
  private readonly kept = new Map<string, Promise<unknown>>();
  private readonly stopping = new AbortController();
  private readonly config: Config;
  private readonly runners: Runners;

  constructor(config: Config, directory: string, runners: Runners, onPress: (press: Press) => void) {
    const canvas = new Canvas(config.node.browser, directory, onPress);
    this.config = config;
    this.runners = runners;
    this.canvas = canvas;
    this.commands = {
      "system.run": (params, deadline) => systemRun(params, config.node.run_env, deadline),
      "system.notify": systemNotify,
      "canvas.present": (params, deadline) => canvas.inTurn(deadline, () => canvas.present(params)),
      "canvas.hide": (_params, deadline) => canvas.inTurn(deadline, () => canvas.hide()),
      "canvas.navigate": ({ url }, deadline) => canvas.inTurn(deadline, () => canvas.navigate(url)),
      "canvas.eval": ({ javaScript }, deadline) => canvas.inTurn(deadline, () => canvas.evaluate(javaScript)),
      "canvas.snapshot": (params, deadline) => canvas.inTurn(deadline, () => canvas.snapshot(params)),
      "canvas.a2ui.push": ({ messages }, deadline, order) =>
        canvas.inTurn(deadline, () => canvas.push(messages, order)),
      "canvas.a2ui.reset": (_params, deadline) => canvas.inTurn(deadline, () => canvas.navigate("about:blank")),
    };
  }

  async hello(): Promise<Hello> {
    const { node, max_running } = this.config;
    const { platform, arch } = process;
    const found = [...PLATFORM, ...probeCapabilities()];
    return {
      ...{ name: node.name ?? hostname(), platform, arch, version: VERSION, home: homedir(), maxRunning: max_running },
      commands: this.offered(),
      capabilities: [...new Set([...found, ...node.capabilities])],
      permissions: await probePermissions(),
    };
  }

  obey(order: Order): Promise<unknown> {
    if (order.keyed === "repeat") {
      const gone = "That call was sent before, and its result is no longer known. It has not been run again.";
      return this.kept.get(order.id) ?? Promise.reject(new ColibriError("CONFLICT", gone));
    }
    const result = this.carryOut(order);
    if (order.keyed) this.kept.set(order.id, result);
    if (this.kept.size > KEPT_RESULTS) this.kept.delete(this.kept.keys().next().value ?? "");
    return result;
  }

  /** Ends the commands under way. Runners carry on. */
  async stop(): Promise<void> {
    this.stopping.abort();
    await this.canvas.hide();
  }

  private offered(): string[] {
    const { run, tasks, canvas, browser } = this.config.node;
    const hasCanvas = canvas && findBrowser(browser) !== undefined;
    const isOn = (name: string): boolean => (name === "system.run" ? run : hasCanvas || !name.startsWith("canvas."));
    return [...Object.keys(this.commands).filter(isOn), ...(tasks ? [RUN_TASKS] : [])];
  }

  private async carryOut({ id, command, params, timeoutMs }: Order): Promise<unknown> {
    if (command === "node.probe") return this.hello();
    if (!this.offered().includes(command)) throw new ColibriError("FORBIDDEN", `${command} is not enabled here.`);
    if (command === RUN_TASKS) return this.runners.keep(params);
    const deadline = AbortSignal.any([this.stopping.signal, ...(timeoutMs ? [AbortSignal.timeout(timeoutMs)] : [])]);
    const act = <Command extends NodeCommand>(name: Command): Promise<unknown> =>
      this.commands[name](parseCommand(name, params), deadline, id);
    return act(command as NodeCommand).catch((error: unknown) => {
      throw deadline.aborted ? new ColibriError("TIMEOUT", `${command} did not finish in ${timeoutMs} ms.`) : error;
    });
  }
}
