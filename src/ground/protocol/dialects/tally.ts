import { LineSplitter } from "../lines.ts";
import { NO_TOKENS, totalOf } from "../tokens.ts";
import type { Tokens, Use } from "../usage.ts";
import type { Dialect, Reading } from "./dialect.ts";

const MAX_EVENT_BYTES = 32 * 1024 * 1024;
const LINE_FEED = 10;
const SPACE = 32;
const OPENING_BRACE = 123;

export const guessTokens = (length: number): number => Math.ceil(length / 4);

/** Follows a reply as it passes, for what it used. */
export class Tally {
  readonly reading: Reading = { final: false, produced: 0 };
  private readonly lines: LineSplitter;
  private isOneValue?: boolean;

  constructor(dialect: Dialect) {
    this.lines = new LineSplitter(MAX_EVENT_BYTES, (line) => {
      if (/^data: ?\[DONE]/.test(line)) this.reading.final = this.reading.ended = true;
      if (!/^(data:)?\s*\{/.test(line)) return;
      try {
        dialect.read(this.reading, JSON.parse(line.replace(/^data:/, "")));
        this.reading.ended ||= this.isOneValue;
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

  /** Call it when no more of the reply will come. */
  end(): void {
    this.lines.flush();
  }

  /** The provider's figures, if any have come. A server that does not count says zero, or a placeholder of one. */
  get counted(): Tokens | undefined {
    const { tokens } = this.reading;
    return tokens && totalOf(tokens) > 1 ? tokens : undefined;
  }

  /** The provider's figures so far. What they lack is estimated, and the input is then taken to be as `expected`. */
  use(expected: Tokens, outputBound: number): Use {
    const { counted } = this;
    const { final, produced, error, steps, searches, tier, statedUsd } = this.reading;
    if (counted && final) return { tokens: counted, estimated: false, steps, searches, tier, statedUsd };
    // The provider turned the call down, though it had begun to reply.
    if (error && produced === 0) return { tokens: NO_TOKENS, estimated: false };
    const output = Math.min(Math.max(guessTokens(produced), counted?.output ?? 0), outputBound);
    return { tokens: { ...(counted ?? expected), output }, estimated: true, tier };
  }
}
