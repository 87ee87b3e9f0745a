import { randomId } from "../../../ground/host/ids.ts";
import { clipEnd } from "../../../ground/protocol/clip.ts";
import type { Destination } from "../../notices/destinations.ts";
import { nodeFor, USUAL_TIMEOUT_MS } from "./invoke.ts";
import type { Nodes } from "./nodes.ts";

/** The desktops of the nodes that the config names. Notices for one that is away are tried again. */
export function nodeDestinations(nodes: Nodes): Destination[] {
  return Object.entries(nodes.tasks.config.current.nodes).map(([name, { notify }]) => ({
    name: `node:${name}`,
    kinds: notify,
    async send({ kind, text, next }) {
      const command = "system.notify";
      const params = {
        title: `Colibri: ${kind}`,
        body: clipEnd(next ? `${text}\n${next}` : text, 2000),
        priority: kind === "done" ? "passive" : "active",
      };
      await nodes
        .lineTo(nodeFor(nodes, command, name))
        .order({ id: randomId(16), command, params, timeoutMs: USUAL_TIMEOUT_MS });
    },
  }));
}
