import type { Socket, SocketHandler } from "bun";
import { SocketWriter } from "../../ground/host/socket-writer.ts";

/** One of two sockets that are joined end to end. */
export interface Spliced {
  writer: SocketWriter;
  other?: Socket<Spliced>;
}

/** Passes bytes both ways. A side is not read while the other still has a backlog, so nothing piles up. */
export const spliceHandlers: SocketHandler<Spliced> = {
  data(socket, chunk) {
    const writer = socket.data.other?.data.writer;
    writer?.write(chunk);
    if (!writer?.backlog) return;
    socket.pause();
    void writer.drained().then(() => socket.resume());
  },
  drain: (socket) => socket.data.writer.drain(),
  end({ data: { other } }) {
    void other?.data.writer.drained().then(() => other.shutdown());
  },
  close({ data: { writer, other } }) {
    writer.discard();
    void other?.data.writer.drained().then(() => other.end());
  },
  error: (socket) => socket.terminate(),
};

type Target = { unix: string } | { hostname: string; port: number };

/** Joins a paused socket to an open one and resumes it. `greet` may write to either end first. */
export function link(socket: Socket<Spliced>, other: Socket<Spliced>, greet?: (other: Spliced) => void): void {
  other.data.other = socket;
  socket.data.other = other;
  greet?.(other.data);
  if (socket.readyState > 0) socket.resume();
  else other.end();
}

/** The same, to a new connection. */
export async function join(socket: Socket<Spliced>, target: Target, greet?: (other: Spliced) => void): Promise<void> {
  const open = (other: Socket<Spliced>): void => {
    other.data = { writer: new SocketWriter(other) };
    link(socket, other, greet);
  };
  const options = { allowHalfOpen: true, socket: { ...spliceHandlers, open } };
  await Bun.connect<Spliced>({ ...options, ...(target as { unix: string }) });
}

/** Joins an accepted socket, which must use `spliceHandlers`, to a new connection. It is closed if that fails. */
export async function splice(socket: Socket<Spliced>, target: Target): Promise<void> {
  socket.data = { writer: new SocketWriter(socket) };
  socket.pause();
  await join(socket, target).catch(() => socket.terminate());
}
