import type { Socket, UnixSocketListener } from "bun";
import { ColibriError } from "../protocol/errors.ts";
import { MAX_FRAME_BYTES, type ResponseFrame } from "../protocol/frames.ts";
import { LineJoiner, LineSplitter } from "../protocol/lines.ts";
import { SocketWriter } from "./socket-writer.ts";

/** A client that leaves more than this unread is dropped. */
const MAX_BACKLOG_BYTES = 16 * 1024 * 1024;

/** One end of a connection that carries encoded frames, whatever the transport. */
export interface Peer {
  send(frame: string): void;
  drained(): Promise<void>;
  close(): void;
}

export interface PeerHandler {
  receive(frame: string): void;
  /** The other end will send no more, but may still be reading. */
  ended(): void;
  closed(): void;
}

const { code, message } = new ColibriError("FRAME_TOO_LARGE", `A frame may take at most ${MAX_FRAME_BYTES} bytes.`);
const TOO_LARGE = JSON.stringify({
  type: "res",
  id: null,
  ok: false,
  error: { code, message },
} satisfies ResponseFrame);

class SocketPeer implements Peer {
  readonly writer: SocketWriter;
  readonly lines: LineSplitter;
  readonly handler: PeerHandler;
  private readonly outgoing = new LineJoiner((text) => this.write(text));
  private readonly socket: Socket<SocketPeer>;

  constructor(socket: Socket<SocketPeer>, accept: (peer: Peer) => PeerHandler) {
    this.socket = socket;
    this.writer = new SocketWriter(socket);
    this.handler = accept(this);
    this.lines = new LineSplitter(
      MAX_FRAME_BYTES,
      (line) => this.handler.receive(line),
      () => this.send(TOO_LARGE),
    );
  }

  send(frame: string): void {
    this.outgoing.send(frame);
  }

  drained(): Promise<void> {
    this.outgoing.flush();
    return this.writer.drained();
  }

  close(): void {
    void this.drained().then(() => this.socket.end());
  }

  private write(text: string): void {
    if (this.writer.backlog > MAX_BACKLOG_BYTES) this.socket.terminate();
    else if (this.socket.readyState > 0) this.writer.write(text);
  }
}

/** Serves newline-delimited frames on a Unix socket. */
export function serveLines(path: string, accept: (peer: Peer) => PeerHandler): UnixSocketListener<unknown> {
  return Bun.listen<SocketPeer>({
    unix: path,
    allowHalfOpen: true,
    socket: {
      open(socket) {
        socket.data = new SocketPeer(socket, accept);
      },
      data: (socket, chunk) => socket.data.lines.push(chunk),
      drain: (socket) => socket.data.writer.drain(),
      end(socket) {
        socket.data.lines.flush();
        socket.data.handler.ended();
      },
      close(socket) {
        socket.data.writer.discard();
        socket.data.handler.closed();
      },
      error: (socket) => socket.terminate(),
    },
  });
}
