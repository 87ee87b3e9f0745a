import {
  type NodeLists,
  nodeActions,
  nodeState,
  nodesQuery,
  permissionsOf,
  requestActions,
  requestWording,
} from "../../dashboard/nodes.ts";
import type { Row, Tab } from "./tab.ts";

export const nodesTab: Tab<NodeLists> = {
  name: "Nodes",
  columns: [
    { title: "NODE", width: 20 },
    { title: "STATE" },
    { title: "PLATFORM", width: 12 },
    { title: "RUNNING", right: true },
    { title: "PERMISSIONS", share: 1 },
  ],
  empty: "No node is paired. On another machine: colibri node --url ADDRESS",
  query: () => nodesQuery,
  rows: (_shell, { nodes, requests }) => [
    ...requests.map(
      (request): Row => ({
        id: `request ${request.code}`,
        needsAttention: true,
        cells: [
          { text: request.name },
          { text: request.paired ? "offers more" : "asks to pair", tone: "warning" },
          { text: request.platform },
        ],
        about: () => [{ text: requestWording(request) }],
        actions: () => requestActions(request),
      }),
    ),
    ...nodes.map(
      (node): Row => ({
        id: node.id,
        cells: [
          { text: node.name },
          nodeState(node),
          { text: node.platform },
          { text: `${node.running} of ${node.maxRunning}` },
          { text: permissionsOf(node, true).join(", ") || "none" },
        ],
        about: () => [
          { text: `Capabilities: ${node.capabilities.join(", ") || "none"}` },
          { text: `Commands: ${node.commands.join(", ") || "none"}`, tone: "quiet" },
        ],
        actions: () => nodeActions(node),
      }),
    ),
  ],
};
