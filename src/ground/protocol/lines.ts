const LINE_FEED = 10;
const MOST_JOINED = 1024 * 1024;
const decoder = new TextDecoder();

/**
 * Cuts a byte stream into lines at LF alone: U+2028 and U+2029 are legal inside JSON strings.
 * A line over the limit is reported once and skipped without being held in memory. Blank lines are dropped.
 */
export class LineSplitter {
  private held: Uint8Array[] = [];
  private heldBytes = 0;
  private readonly limit: number;
  private readonly onLine: (line: string) => void;
  private readonly onOverflow: () => void;

  constructor(limit: number, onLine: (line: string) => void, onOverflow: () => void = () => {}) {
    this.limit = limit;
    this.onLine = onLine;
    this.onOverflow = onOverflow;
  }

  push(chunk: Uint8Array): void {
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end >= 0; end = chunk.indexOf(LINE_FEED, start)) {
      const last = chunk.lastIndexOf(LINE_FEED);
      // Whole lines that cannot be over the limit are decoded in one go.
      if (this.heldBytes === 0 && last - start <= this.limit) end = last;
      this.hold(chunk.subarray(start, end));
      this.flush();
      start = end + 1;
    }
    // The caller may reuse its buffer, so what outlives this call is copied.
    if (start < chunk.length) this.hold(new Uint8Array(chunk.subarray(start)));
  }

  /** Ends the current line. Call it at the end of a stream whose last line may lack its LF. */
  flush(): void {
    const { held } = this;
    this.held = [];
    this.heldBytes = 0;
    const text = decoder.decode(held.length === 1 ? held[0] : Buffer.concat(held));
    for (const line of text.split("\n")) if (line.trim() !== "") this.onLine(line);
  }

  private hold(part: Uint8Array): void {
    if (this.heldBytes > this.limit) return;
    this.heldBytes += part.length;
    if (this.heldBytes <= this.limit) {
      this.held.push(part);
    } else {
      this.held = [];
      this.onOverflow();
    }
  }
}

/** The reverse: lines that are sent in one turn of the event loop share one write. */
export class LineJoiner {
  private unsent = "";
  private readonly write: (text: string) => void;

  constructor(write: (text: string) => void) {
    this.write = write;
  }

  send(line: string): void {
    if (this.unsent === "") queueMicrotask(() => this.flush());
    this.unsent += `${line}\n`;
    if (this.unsent.length > MOST_JOINED) this.flush();
  }

  flush(): void {
    const { unsent } = this;
    this.unsent = "";
    if (unsent !== "") this.write(unsent);
  }
}
