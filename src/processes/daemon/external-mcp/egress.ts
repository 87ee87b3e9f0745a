import { isStanding } from "../../../subjects/gate/floor/hosts.ts";
import { listenForEgress } from "../../runner/gate/egress.ts";
import { createProxy } from "../../runner/gate/proxy.ts";
import { proxyEnv } from "../../runner/gate/proxy-settings.ts";
import type { RelaySetting } from "../../runner/inside/relay.ts";
import type { Places } from "../../runner/sandboxes/sandbox.ts";

export interface Egress {
  /** Goes before the server's command. */
  relay: string[];
  env: Record<string, string>;
  close(): void;
}

/** A way from a server's sandbox to the hosts that its settings name, and to no other. */
export function openEgress(hosts: string[], outside: Places, inside: Places, note: (text: string) => void): Egress {
  const refuse = async (host: string, port: number): Promise<string | undefined> =>
    isStanding(hosts, { host, port }) ? undefined : "It is not among this server's allow_hosts.";
  const listener = listenForEgress(`${outside.sockets}/egress.sock`, async () => createProxy(refuse, note));
  using free = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  const setting: RelaySetting = { ports: { [free.port]: `${inside.sockets}/egress.sock` }, services: {} };
  return {
    relay: [inside.self, "relay", JSON.stringify(setting)],
    // Node's own fetch ignores a proxy unless it is told otherwise.
    env: { ...proxyEnv(free.port), NODE_USE_ENV_PROXY: "1" },
    close: () => listener.stop(true),
  };
}
