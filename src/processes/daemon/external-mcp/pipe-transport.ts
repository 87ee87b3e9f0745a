import { deserializeMessage, type JSONRPCMessage, type Transport } from "@modelcontextprotocol/client";
import { clipStart } from "../../../ground/protocol/clip.ts";
import { LineSplitter } from "../../../ground/protocol/lines.ts";
import { formatSize } from "../../../ground/protocol/wording.ts";
import type { Confined } from "./confined.ts";

const MAX_MESSAGE_BYTES = 10 * 1024 * 1024;
const COMPLAINT_LENGTH = 1000;

/** MCP over a confined process's pipes. The SDK's own transport would start the process itself, and end only that one. */
export class PipeTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The end of what it printed to its standard error. */
  complaint = "";
  private readonly process: Confined;

  constructor(process: Confined) {
    this.process = process;
  }

  async start(): Promise<void> {
    const { stdout, stderr, exited } = this.process.child;
    const lines = new LineSplitter(
      MAX_MESSAGE_BYTES,
      (line) => this.receive(line),
      () => {
        this.complain(`It sent a message of more than ${formatSize(MAX_MESSAGE_BYTES)}.`);
        void this.close();
      },
    );
    const decoder = new TextDecoder();
    const drain = async (stream: ReadableStream<Uint8Array>, take: (chunk: Uint8Array) => void): Promise<void> => {
      for await (const chunk of stream) take(chunk);
    };
    void Promise.allSettled([
      drain(stdout, (chunk) => lines.push(chunk)),
      drain(stderr, (chunk) => this.complain(decoder.decode(chunk, { stream: true }))),
      exited,
    ]).then(() => this.onclose?.());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    const { stdin } = this.process.child;
    // A server that has ended is reported by the close, with its complaint.
    await Promise.try(() => Promise.all([stdin.write(`${JSON.stringify(message)}\n`), stdin.flush()])).catch(() => {});
  }

  close(): Promise<void> {
    return this.process.stop();
  }

  private complain(text: string): void {
    this.complaint = clipStart(this.complaint + text, COMPLAINT_LENGTH);
  }

  private receive(line: string): void {
    try {
      this.onmessage?.(deserializeMessage(line));
    } catch {
      // Many servers log to their output.
    }
  }
}
