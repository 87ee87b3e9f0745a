import type { Socket, UnixSocketListener } from "bun";
import { SocketWriter } from "../../host/socket-writer.ts";
import type { Attempt } from "../attempt.ts";
import type { Box } from "../box.ts";
import { type Spliced, spliceHandlers } from "../splice.ts";
import type { EgressProxy } from "./proxy.ts";
import type { Questions } from "./questions.ts";

const MAX_HEAD_BYTES = 64 * 1024;
const OWN_LOOPBACK = "localhost,127.0.0.1,::1,0.0.0.0,.localhost";
/** Update checks and telemetry would each put a host to the operator that the work does not need. */
const NO_CALLING_HOME = {
  npm_config_update_notifier: "false",
  NO_UPDATE_NOTIFIER: "1",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  DO_NOT_TRACK: "1",
  CHECKPOINT_DISABLE: "1",
  NEXT_TELEMETRY_DISABLED: "1",
  DOTNET_CLI_TELEMETRY_OPTOUT: "1",
};

/** A connection to the proxy. `head` is what it has sent so far, until it is joined to its host. */
export interface Proxied extends Spliced {
  head?: Buffer;
  /** Its request is being dealt with. */
  taken?: boolean;
  /** It closed its sending side meanwhile. */
  ended?: boolean;
}

/** Listens for the HTTP proxy that is a sandbox's only way to a network. The proxy itself loads on first use. */
export function serveEgress(
  attempt: Attempt,
  box: Box,
  questions: Questions,
  hasPass: (host: string) => boolean,
): UnixSocketListener<Proxied> {
  const url = `http://127.0.0.1:${box.relay("egress")}`;
  for (const [name, value] of Object.entries({ http_proxy: url, https_proxy: url, no_proxy: OWN_LOOPBACK })) {
    box.env[name] ??= value;
    box.env[name.toUpperCase()] ??= value;
  }

  for (const [name, value] of Object.entries(NO_CALLING_HOME)) box.env[name] ??= value;

  let proxy: Promise<EgressProxy> | undefined;
  const take = async (socket: Socket<Proxied>): Promise<void> => {
    proxy ??= import("./proxy.ts").then(({ proxyFor }) => proxyFor(attempt, questions, hasPass));
    await (await proxy).serve(socket);
  };
  return Bun.listen<Proxied>({
    unix: box.socketPath("egress"),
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
