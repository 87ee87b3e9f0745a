import { familyOf, signalAll } from "../../../ground/host/processes.ts";
import { clipStart } from "../../../ground/protocol/clip.ts";
import { LineSplitter } from "../../../ground/protocol/lines.ts";
import type { BoxedProcess, StartOptions } from "../box.ts";
import { OutputLog } from "../output.ts";
import type { HarnessContext, TurnEnd, TurnFailure } from "./harness.ts";

/** Some events repeat the whole conversation. A longer line is skipped. */
const MAX_LINE_BYTES = 32 * 1024 * 1024;
const CLOSE_GRACE_MS = 2000;

/** An agent program that speaks one JSON object a line on its standard streams. */
export class JsonProcess<Message> {
  /** Resolves once it has exited and all that it printed has been handled, with the failure that this is mid-turn. */
  readonly ended: Promise<TurnFailure & { exitCode: number }>;
  /** Ends the turn in progress. */
  endTurn = (_end: TurnEnd): void => {};
  private readonly child: BoxedProcess;

  /** Lines that are no JSON object, or that `receive` cannot make sense of, go to the log with standard error. */
  constructor(context: HarnessContext, argv: string[], options: StartOptions, receive: (message: Message) => void) {
    const { attempt, box } = context;
    const log = new OutputLog(attempt);
    const lines = new LineSplitter(MAX_LINE_BYTES, (line) => {
      try {
        if (line.trimStart().startsWith("{")) return receive(JSON.parse(line));
      } catch {
        // It is logged below.
      }
      log.write(`${line}\n`);
    });
    const child = box.start(argv, { stdin: true, signal: attempt.signal, ...options });
    const read = async (): Promise<void> => {
      for await (const chunk of child.stdout) lines.push(chunk);
      lines.flush();
    };
    this.child = child;
    this.ended = Promise.all([child.exited, read(), log.pump(child.stderr)]).then(([exitCode]) => {
      log.close();
      const lastWords = clipStart(log.tail.trim(), 1000);
      const detail = `The agent exited with code ${exitCode} before it finished. ${lastWords}`.trim();
      return { ok: false, reason: "agent_error", detail, exitCode };
    });
  }

  /** Resolves at the next `endTurn`, or if the program ends first. */
  turnEnd(): Promise<TurnEnd> {
    return new Promise((resolve) => {
      this.endTurn = resolve;
      void this.ended.then(resolve);
    });
  }

  /** A program that has gone takes nothing more, and `ended` tells of that. */
  send(message: unknown): void {
    const deliver = async (): Promise<void> => {
      await this.child.stdin?.write(`${JSON.stringify(message)}\n`);
      await this.child.stdin?.flush();
    };
    deliver().catch(() => {});
  }

  /** Gives a program that reads its input to the end all of it. */
  sendAll(text: string): void {
    const deliver = async (): Promise<void> => {
      await this.child.stdin?.write(text);
      await this.child.stdin?.end();
    };
    deliver().catch(() => {});
  }

  /** Ends it and all that it started, with no time for anything more. */
  kill(): void {
    signalAll(familyOf(this.child.pid), "SIGKILL");
  }

  /** Closes its input, gives it a moment to leave by itself, and then stops it. */
  async close(): Promise<void> {
    const timer = setTimeout(() => void this.child.stop(), CLOSE_GRACE_MS);
    await Promise.try(() => this.child.stdin?.end()).catch(() => {});
    await this.ended;
    clearTimeout(timer);
  }
}
