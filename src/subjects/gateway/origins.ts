import { hostname } from "node:os";
import type { GatewayConfig } from "../../ground/config/sections/gateway.ts";

const IP_ADDRESS = /^(\d+(\.\d+){3}|\[.*\])$/;

/**
 * Says why a request cannot have been meant for this gateway. A page from elsewhere gives itself away by its Origin,
 * and one that has pointed its own name at this machine by its Host. An IP address cannot be pointed anywhere.
 */
export function foreignSign({ headers }: Request, config: GatewayConfig): string | undefined {
  const host = URL.parse(`http://${headers.get("host") ?? ""}`);
  const known = ["localhost", hostname().toLowerCase(), URL.parse(config.url ?? "")?.hostname, ...config.hosts];
  if (!host || !(IP_ADDRESS.test(host.hostname) || known.includes(host.hostname))) {
    return "The gateway does not answer to this host name. Add it to gateway.hosts.";
  }
  const origin = headers.get("origin");
  if (origin === null || URL.parse(origin)?.host === headers.get("host")?.toLowerCase()) return undefined;
  return "The gateway does not answer pages from other origins.";
}
