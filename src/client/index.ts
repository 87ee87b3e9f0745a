// The package's public entry. It runs on Node and on Bun.
import { createConnection } from "node:net";
import { LineSplitter } from "../protocol/lines.ts";
import { Client } from "./client.ts";
import { checkSocketPath, locateSocket, unreachable } from "./socket-path.ts";

export type { TranscriptEntry } from "../protocol/attempt-event.ts";
export { ColibriError, type ErrorCode } from "../protocol/errors.ts";
export type { EventName, EventPayloads, LoggedEvent } from "../protocol/events.ts";
export type { MethodName, Params, Result } from "../protocol/methods.ts";
export type { Pane } from "../protocol/pane.ts";
export type { Task, TaskDetail, TaskStatus } from "../protocol/task.ts";
export { Client };

/** Connects to the daemon on this machine, looking for its socket where the CLI does. */
export async function connect(options: { socket?: string } = {}): Promise<Client> {
  const path = locateSocket(options.socket);
  checkSocketPath(path);
  return Client.open(
    (handler) =>
      new Promise((resolve, reject) => {
        const lines = new LineSplitter(Infinity, handler.receive);
        const socket = createConnection(path, () =>
          resolve({ send: (frame) => socket.write(`${frame}\n`), close: () => socket.destroy() }),
        );
        socket.on("data", (chunk: Buffer) => lines.push(chunk));
        socket.on("error", (cause) => reject(unreachable(path, cause)));
        socket.on("close", handler.closed);
      }),
  );
}
