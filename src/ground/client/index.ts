// The package's public entry. It runs on Node and on Bun.
import { createConnection, type Socket } from "node:net";
import { encryptedAddress } from "../protocol/addresses.ts";
import { ColibriError } from "../protocol/errors.ts";
import { LineJoiner, LineSplitter } from "../protocol/lines.ts";
import { Client } from "./client.ts";
import { locateSocket } from "./locating.ts";
import { checkSocketPath, unreachable } from "./socket-path.ts";
import { closeWhenSilent, dialWebSocket, signIn } from "./websocket.ts";

export type { TranscriptEntry } from "../protocol/attempt-event.ts";
export { ColibriError, type ErrorCode } from "../protocol/errors.ts";
export type { EventName, EventPayloads, LoggedEvent } from "../protocol/events.ts";
export type { MethodName, Params, Result } from "../protocol/methods.ts";
export type { Pane } from "../protocol/pane.ts";
export type { Task, TaskDetail, TaskStatus } from "../protocol/task.ts";
export { Client };

export interface GatewayOptions {
  url: string;
  token: string;
  /** Allows plain `ws://` beyond loopback, for a network that is itself encrypted. */
  tunnel?: boolean;
}

async function connectToGateway({ url, token, tunnel }: GatewayOptions): Promise<Client> {
  const address = encryptedAddress(url, tunnel, "tunnel: true");
  if (typeof WebSocket === "undefined") {
    throw new ColibriError("UNAVAILABLE", "A gateway needs Node 22, Bun, or Node 20 with --experimental-websocket.");
  }
  const { client } = await signIn(dialWebSocket(address), { token });
  closeWhenSilent(client);
  return client;
}

/** Connects to a gateway, or else to the daemon on this machine, looking for its socket where the CLI does. */
export async function connect(options: { socket?: string } | GatewayOptions = {}): Promise<Client> {
  if ("url" in options) return connectToGateway(options);
  const path = locateSocket(options.socket);
  checkSocketPath(path);
  return Client.open(
    (handler) =>
      new Promise((resolve, reject) => {
        const lines = new LineSplitter(Infinity, handler.receive);
        const outgoing = new LineJoiner((text) => socket.write(text));
        const socket: Socket = createConnection(path, () =>
          resolve({ send: (frame) => outgoing.send(frame), close: () => socket.destroy() }),
        );
        socket.on("data", (chunk: Buffer) => lines.push(chunk));
        socket.on("error", (cause) => reject(unreachable(path, cause)));
        socket.on("close", handler.closed);
      }),
  );
}
