import type { Attempt } from "./attempt.ts";
import type { Box } from "./box.ts";
import { type Spliced, splice, spliceHandlers } from "./splice.ts";

/** Joins each forwarded port of the host's loopback to the same port in the sandbox, and names it in a variable. */
export function forwardPorts(attempt: Attempt, box: Box): void {
  for (const [name, target] of Object.entries(attempt.spec.repo?.forward ?? {})) {
    const variable = `COLIBRI_FORWARD_${name.toUpperCase().replaceAll("-", "_")}`;
    if (typeof target === "string") {
      box.env[variable] = target;
      continue;
    }
    Bun.listen<Spliced>({
      unix: box.socketPath(`forward-${name}`),
      allowHalfOpen: true,
      socket: { ...spliceHandlers, open: (socket) => void splice(socket, { hostname: "127.0.0.1", port: target }) },
    });
    box.env[variable] = String(box.relay(`forward-${name}`, target));
  }
}
