import type { PairedNode, PairingRequest, Permissions } from "../../ground/protocol/methods/nodes.ts";
import type { Action } from "./action.ts";
import type { Query } from "./feed.ts";
import { anyOf } from "./queries.ts";
import type { Phrase } from "./wording.ts";

export interface Nodes {
  nodes: PairedNode[];
  requests: PairingRequest[];
}

export const nodesQuery: Query<Nodes> = {
  key: "nodes",
  async read(daemon) {
    const [paired, pending] = await Promise.all([daemon.call("node.list"), daemon.call("node.pending")]);
    return { ...paired, ...pending };
  },
  touchedBy: anyOf("node.changed", "node.pending", "attempt.started", "attempt.ended"),
  // Each read has every node probe its permissions.
  restMs: 1000,
};

const PERMISSIONS: Record<keyof Permissions, string> = {
  screenRecording: "screen recording",
  accessibility: "accessibility",
  microphone: "microphone",
  notifications: "notifications",
  speechRecognition: "speech recognition",
};

/** The permissions that a node has, or those that it lacks. */
export function permissionsOf({ permissions }: PairedNode, has: boolean): string[] {
  return Object.entries(PERMISSIONS).flatMap(([key, name]) =>
    permissions[key as keyof Permissions] === has ? name : [],
  );
}

export const nodeState = ({ connected }: PairedNode): Phrase =>
  connected ? { text: "connected", tone: "good" } : { text: "away", tone: "quiet" };

export const requestWording = ({ code, commands }: PairingRequest): string =>
  `Check that the machine shows the code ${code}. Pairing allows: ${commands.join(", ") || "no commands"}.`;

export function requestActions(request: PairingRequest): Action[] {
  const { code, name } = request;
  return [
    {
      key: "y",
      label: "Pair",
      scope: "admin",
      form: { title: `Pair: ${name}`, note: requestWording(request) },
      run: (daemon) => daemon.call("node.approve", { code }).then(() => `Paired ${name}.`),
    },
    {
      key: "d",
      label: "Reject",
      scope: "admin",
      run: (daemon) => daemon.call("node.reject", { code }).then(() => `Turned ${name} away.`),
    },
  ];
}

export function nodeActions({ id, name }: PairedNode): Action[] {
  return [
    {
      key: "s",
      label: "Unpair",
      scope: "admin",
      form: { title: `Unpair: ${name}`, note: "Its connections are closed, with those of the agents that run on it." },
      run: (daemon) => daemon.call("node.revoke", { node: id }).then(() => `Unpaired ${name}.`),
    },
  ];
}
