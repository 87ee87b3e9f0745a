import { SocketWriter } from "../host/socket-writer.ts";
import { LineJoiner, LineSplitter } from "../protocol/lines.ts";
import type { Dial } from "./client.ts";
import { checkSocketPath, unreachable } from "./socket-path.ts";

/** The program's own way to a Unix socket: it starts in half the time that loading `node:net` takes. */
export function dialSocket(path: string): Dial {
  return async (handler) => {
    checkSocketPath(path);
    const lines = new LineSplitter(Infinity, handler.receive);
    let writer: SocketWriter | undefined;
    const socket = await Bun.connect({
      unix: path,
      socket: {
        data: (_socket, chunk) => lines.push(chunk),
        drain: () => writer?.drain(),
        close: () => handler.closed(),
        error: (broken) => broken.terminate(),
      },
    }).catch((cause: unknown) => {
      throw unreachable(path, cause);
    });
    writer = new SocketWriter(socket);
    const outgoing = new LineJoiner((text) => writer.write(text));
    return { send: (frame) => outgoing.send(frame), close: () => socket.close() };
  };
}
