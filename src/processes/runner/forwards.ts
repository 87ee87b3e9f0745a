import type { Attempt } from "./attempt.ts";
import type { Box } from "./box.ts";
import { type Spliced, splice, spliceHandlers } from "./splice.ts";

/**
 * Joins each forwarded port of the host's loopback to the same port in the sandbox, and names it in a variable. A Unix
 * socket shows at its own path, except in a jail, which cannot mount one.
 */
export function forwardPorts(attempt: Attempt, box: Box): void {
  for (const [name, target] of Object.entries(attempt.spec.repo?.forward ?? {})) {
    const variable = `COLIBRI_FORWARD_${name.toUpperCase().replaceAll("-", "_")}`;
    const isSocket = typeof target === "string";
    if (isSocket && box.confinement !== "jail") {
      box.env[variable] = target;
      continue;
    }
    const relayed = `forward-${name}`;
    const far = isSocket ? { unix: target } : { hostname: "127.0.0.1", port: target };
    Bun.listen<Spliced>({
      unix: box.socketPath(relayed),
      allowHalfOpen: true,
      socket: { ...spliceHandlers, open: (socket) => void splice(socket, far) },
    });
    box.env[variable] = isSocket ? `${box.places.sockets}/${relayed}.sock` : String(box.relay(relayed, target));
  }
}
