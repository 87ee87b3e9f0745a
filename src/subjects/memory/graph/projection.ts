import type { Ground } from "../../../ground/ledger/subject.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import { MAX_FRAME_BYTES } from "../../../ground/protocol/frames.ts";
import { LineSplitter } from "../../../ground/protocol/lines.ts";
import type { ParsedParams, Result } from "../../../ground/protocol/methods.ts";
import type { Projection, Standing } from "../projection.ts";
import { endWorker, failureOf, startWorker, type Worker } from "../worker-process.ts";

const SHORTEST_IDLE_MS = 30_000;
/** A child stays this many times as long as it took to load the facts. */
const IDLE_FACTOR = 60;

type Answer = Result<"memory.sparql">;

async function* linesOf(stream: ReadableStream<Uint8Array>): AsyncGenerator<string, undefined> {
  const lines: string[] = [];
  const splitter = new LineSplitter(MAX_FRAME_BYTES, (line) => lines.push(line));
  for await (const chunk of stream) {
    splitter.push(chunk);
    yield* lines.splice(0);
  }
}

/** The facts in Oxigraph, in a child process that starts with a query, catches up before each, and ends when idle. */
export class GraphProjection implements Projection {
  readonly name = "graph";
  private child?: { worker: Worker; lines: AsyncGenerator<string, undefined>; loadMs?: number };
  private turn: Promise<unknown> = Promise.resolve();
  private cancelIdle?: () => void;
  private stopped = false;
  private readonly ground: Ground;

  constructor(ground: Ground) {
    this.ground = ground;
  }

  standing(): Standing {
    return { lag: 0 };
  }

  wake(): void {}

  async settled(): Promise<void> {}

  /** Ends the child, and with it all that it holds. A query that it was running is asked again. */
  rebuild(): Promise<void> {
    const { child } = this;
    this.child = undefined;
    this.cancelIdle?.();
    return endWorker(child?.worker);
  }

  stop(): Promise<void> {
    this.stopped = true;
    return this.rebuild();
  }

  query(params: ParsedParams<"memory.sparql">): Promise<Answer> {
    const answer = this.turn.then(() => this.ask(params));
    this.turn = answer.catch(() => {});
    return answer;
  }

  private async ask(params: ParsedParams<"memory.sparql">): Promise<Answer> {
    if (this.stopped) throw new ColibriError("DISCONNECTED", "The daemon is stopping.");
    const { clock, paths } = this.ground;
    this.cancelIdle?.();
    if (!this.child || this.child.worker.killed) {
      const worker = startWorker("graph", paths.ledger);
      this.child = { worker, lines: linesOf(worker.stdout) };
    }
    const { child } = this;
    const { worker, lines } = child;
    const askedAt = clock.awake();
    worker.stdin.write(`${JSON.stringify(params)}\n`);
    await lines.next();
    child.loadMs ??= clock.awake() - askedAt;
    let late = false;
    const cancelLimit = clock.after(params.timeoutMs, () => {
      late = true;
      void this.rebuild();
    });
    const { value: line } = await lines.next();
    cancelLimit();
    if (late)
      throw new ColibriError("TIMEOUT", `The query took over ${params.timeoutMs} ms. Narrow it, or allow more.`);
    if (!this.child) return this.ask(params);
    if (line === undefined) {
      await this.rebuild();
      throw new ColibriError("LIMIT_EXCEEDED", `The graph could not answer: ${await failureOf(worker)}`);
    }
    this.cancelIdle = clock.after(Math.max(SHORTEST_IDLE_MS, IDLE_FACTOR * child.loadMs), () => void this.rebuild());
    const reply: Answer | { error: string } = JSON.parse(line);
    if (!("error" in reply)) return reply;
    throw new ColibriError("INVALID_PARAMS", reply.error);
  }
}
