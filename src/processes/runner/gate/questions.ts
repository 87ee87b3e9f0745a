import { hasCode } from "../../../ground/protocol/errors.ts";
import { MAX_FRAME_BYTES } from "../../../ground/protocol/frames.ts";
import type { Ask, Ruling } from "../../../ground/protocol/methods/gate.ts";
import type { Attempt } from "../attempt.ts";
import type { Box } from "../box.ts";
import { waitFor } from "../deadline.ts";
import { untilRoom } from "../full-disk.ts";
import { within } from "../waiting.ts";
import { unanswered } from "./ask-gate.ts";

/** The daemon is asked to answer this much before a deadline, so that its answer is the one given. */
const TRANSIT_MS = 300;
const FRAME_OVERHEAD_BYTES = 1024;

/** The host's path to the temp space of the agent, which is the oldest process of the attempt that still runs. */
export const agentTemp = (box: Box): string | undefined => box.running.values().find(({ offline }) => !offline)?.temp;

/** Puts questions to the daemon. Each has a number, so that sending one again after a restart decides nothing twice. */
export class Questions {
  readonly servers: string[] = [];
  private count = 0;
  private readonly attempt: Attempt;
  private readonly box: Box;

  constructor(attempt: Attempt, box: Box) {
    this.attempt = attempt;
    this.box = box;
  }

  /** Holds the question while the daemon is away, and denies it once that has lasted too long. It never throws. */
  async put(question: Ask, connection = false): Promise<Ruling & { ask: number }> {
    const { attempt, box } = this;
    const { workspace, temp } = box.places;
    const hostPaths = {
      [workspace]: box.overlayOf(attempt.task)?.workspace ?? attempt.task.workspace,
      [temp]: box.relocates ? (agentTemp(box) ?? attempt.directory.temp) : temp,
    };
    const ask = ++this.count;
    const runner = {
      ask,
      connection,
      scene: {
        workspace,
        temp,
        hostPaths,
        project: box.project,
        servers: this.servers,
        seesHost: !box.containsProcesses,
      },
    };
    return {
      ...(await waitFor(untilRoom(() => this.send({ ...question, cwd: question.cwd ?? box.cwd, runner }))).catch(
        unanswered,
      )),
      ask,
    };
  }

  private async send(params: Ask): Promise<Ruling> {
    const { daemon, spec } = this.attempt;
    // A frame that the daemon cannot read would fail every call on the runner's link.
    if (Buffer.byteLength(JSON.stringify(params)) > MAX_FRAME_BYTES - FRAME_OVERHEAD_BYTES) {
      throw new Error("The call is too large.");
    }
    const deadline = performance.now() + (params.waitMs ?? Infinity);
    for (;;) {
      // A connection has no harness that would give up on it, so it outlasts a restart whatever its deadline.
      const patience = params.runner?.connection ? Infinity : deadline - performance.now();
      const client = await within(Math.min(patience, spec.gate?.outageMs ?? Infinity), daemon.connected());
      if (!client) throw new Error("Colibri's daemon cannot be reached. Try the call again later.");
      const waitMs = params.waitMs === undefined ? undefined : Math.max(0, deadline - performance.now() - TRANSIT_MS);
      try {
        return await client.call("gate.ask", { ...params, waitMs });
      } catch (error) {
        if (!hasCode(error, "DISCONNECTED")) throw error;
        await client.closed;
      }
    }
  }
}
