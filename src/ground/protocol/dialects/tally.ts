import { LineSplitter } from "../lines.ts";
import { NO_TOKENS, totalOf } from "../tokens.ts";
import type { Usage } from "../usage.ts";
import type { Dialect, Reading } from "./dialect.ts";

const MAX_EVENT_BYTES = 32 * 1024 * 1024;
const LINE_FEED = 10;
const SPACE = 32;
const OPENING_BRACE = 123;

const guessTokens = (length: number): number => Math.ceil(length / 4);

/** Follows a reply as it passes, for what it used. */
export class Tally {
  readonly reading: Reading = { final: false, produced: 0 };
  private readonly lines: LineSplitter;
  private isOneValue?: boolean;

  constructor(dialect: Dialect) {
    this.lines = new LineSplitter(MAX_EVENT_BYTES, (line) => {
      if (/^data: ?\[DONE]/.test(line)) this.reading.final = true;
      if (!/^(data:)?\s*\{/.test(line)) return;
      try {
        dialect.read(this.reading, JSON.parse(line.replace(/^data:/, "")));
      } catch {
        // A reply that was cut off ends in part of a line.
        this.reading.produced += line.length;
      }
    });
  }

  /** A reply that is not streamed is one JSON value, however many lines it spans. Not every server labels which it is. */
  push(chunk: Uint8Array): void {
    const first = chunk.find((byte) => byte > SPACE);
    if (first !== undefined) this.isOneValue ??= first === OPENING_BRACE;
    this.lines.push(this.isOneValue ? chunk.map((byte) => (byte === LINE_FEED ? SPACE : byte)) : chunk);
  }

  /** The provider's figures, or an estimate that keeps those of them that did arrive. */
  usage(requestBytes: number, outputBound: number): Pick<Usage, "tokens" | "estimated"> {
    this.lines.flush();
    const { tokens: stated, final, produced } = this.reading;
    // No call is free. A server that does not count says zero, or a placeholder of one, and would never reach a cap.
    const tokens = stated && totalOf(stated) > 1 ? stated : undefined;
    if (tokens && final) return { tokens, estimated: false };
    const output = Math.min(Math.max(guessTokens(produced), tokens?.output ?? 0), outputBound);
    return { tokens: { ...(tokens ?? { ...NO_TOKENS, input: guessTokens(requestBytes) }), output }, estimated: true };
  }
}
