import type { Socket, UnixSocketListener } from "bun";
import { SocketWriter } from "../../../ground/host/socket-writer.ts";
import type { Attempt } from "../attempt.ts";
import type { Box } from "../box.ts";
import { type Spliced, spliceHandlers } from "../splice.ts";
import { NODE_PRELOAD } from "./node-preload.ts";
import type { EgressProxy } from "./proxy.ts";
import { proxyEnv } from "./proxy-settings.ts";
import type { Questions } from "./questions.ts";

const MAX_HEAD_BYTES = 64 * 1024;

/** A connection to the proxy. `head` is what it has sent so far, until it is joined to its host. */
export interface Proxied extends Spliced {
  head?: Buffer;
  /** Its request is being dealt with. */
  taken?: boolean;
  /** It closed its sending side meanwhile. */
  ended?: boolean;
}

/** The HTTP proxy that is an attempt's only way to a network. */
export function serveEgress(
  attempt: Attempt,
  box: Box,
  questions: Questions,
  hasPass: (host: string) => boolean,
): UnixSocketListener<Proxied> {
  const preload = box.provide("control", "node-proxy.cjs", NODE_PRELOAD);
  const settings = { ...proxyEnv(box.relay("egress")), NODE_OPTIONS: `--require ${JSON.stringify(preload)}` };
  for (const [name, value] of Object.entries(settings)) {
    // The repository's own options come last, and so have the last word.
    if (name.endsWith("_OPTIONS")) box.env[name] = `${value} ${box.env[name] ?? ""}`.trim();
    else box.env[name] ??= value;
  }
  return listenForEgress(box.socketPath("egress"), async () => {
    const { askingGate, createProxy } = await import("./proxy.ts");
    return createProxy(askingGate(attempt, questions, hasPass), (text) => attempt.emit({ type: "note", text }));
  });
}

/** Listens for a proxy's clients. The proxy itself loads on first use. */
export function listenForEgress(path: string, load: () => Promise<EgressProxy>): UnixSocketListener<Proxied> {
  let proxy: Promise<EgressProxy> | undefined;
  const take = async (socket: Socket<Proxied>): Promise<void> => {
    proxy ??= load();
    await (await proxy).serve(socket);
  };
  return Bun.listen<Proxied>({
    unix: path,
    allowHalfOpen: true,
    socket: {
      ...spliceHandlers,
      open(socket) {
        socket.data = { writer: new SocketWriter(socket), head: Buffer.alloc(0) };
      },
      data(socket, chunk) {
        const { data } = socket;
        if (!data.head) return spliceHandlers.data?.(socket, chunk);
        data.head = Buffer.concat([data.head, chunk]);
        if (data.taken) return;
        data.taken = data.head.includes("\r\n\r\n");
        if (data.taken) {
          socket.pause();
          take(socket).catch(() => socket.terminate());
        } else if (data.head.length > MAX_HEAD_BYTES) {
          socket.terminate();
        }
      },
      end(socket) {
        socket.data.ended = true;
        if (socket.data.taken) spliceHandlers.end?.(socket);
        else socket.end();
      },
    },
  });
}
