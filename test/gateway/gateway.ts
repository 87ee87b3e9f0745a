import { dialGateway } from "../../src/ground/client/gateway.ts";
import { signIn } from "../../src/ground/client/websocket.ts";
import { startColibri } from "../support/colibri.ts";
import { onCleanup } from "../support/scratch.ts";

const ALL_SCOPES = ["read", "write", "spawn", "approve", "admin"];

export function freePort() {
  using listener = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  return listener.port;
}

/** A daemon whose gateway listens on a port of its own. `gateway` holds further lines of that table. */
export async function startGateway({ config = "", gateway = "", ...options } = {}) {
  const colibri = await startColibri({
    config: `${config}\n[gateway]\nmode = "local"\nport = ${freePort()}\n${gateway}`,
    ...options,
  });
  let count = 0;
  return Object.assign(colibri, (await colibri.call("status")).gateway.listening, {
    async token(scopes = ALL_SCOPES, params = {}) {
      return (await colibri.call("token.create", { name: `token-${++count}`, scopes, ...params })).secret;
    },
    async signIn(credential) {
      const signed = await signIn(dialGateway({ url: colibri.url }), credential);
      onCleanup(() => signed.client.close());
      return signed;
    },
  });
}
