import type { PairedNode, PairingRequest, Permissions } from "../../ground/protocol/methods/nodes.ts";
import { counted } from "../../ground/protocol/wording.ts";
import type { Action } from "./action.ts";
import type { Query } from "./feed.ts";
import { anyOf } from "./queries.ts";
import type { Phrase } from "./wording.ts";

export interface NodeLists {
  nodes: PairedNode[];
  requests: PairingRequest[];
}

export const nodesQuery: Query<NodeLists> = {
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

/** The commands with which a node gives up its machine. */
const UNBOUNDED: Record<string, string> = {
  "system.run": "system.run lets the gateway run any program on that machine, as its user and with no sandbox.",
  "task.run": "task.run lets the gateway run tasks on that machine, and so anything that its user can.",
};

export function requestWording({ code, commands, paired }: PairingRequest): string {
  const listed = commands.join(", ") || "no commands";
  const asks = paired
    ? `It is paired, and asks to offer more: ${listed}.`
    : `Check that the machine shows the code ${code}. Pairing allows: ${listed}.`;
  return [
    asks,
    ...Object.entries(UNBOUNDED).flatMap(([command, warning]) => (commands.includes(command) ? warning : [])),
  ].join(" ");
}

export function requestActions(request: PairingRequest): Action[] {
  const { code, name, commands, paired } = request;
  const [label, approved, rejected] = paired
    ? ["Allow", `${name} now offers ${commands.join(", ")}.`, `${name} stays paired, without ${commands.join(", ")}.`]
    : ["Pair", `Paired ${name}.`, `Turned ${name} away.`];
  return [
    {
      key: "y",
      label,
      on: code,
      scope: "admin",
      form: { title: `${label}: ${name}`, note: requestWording(request) },
      run: (daemon) => daemon.call("node.approve", { code, commands }).then(() => approved),
    },
    {
      key: "d",
      label: "Reject",
      on: code,
      scope: "admin",
      run: (daemon) => daemon.call("node.reject", { code }).then(() => rejected),
    },
  ];
}

export function nodeActions({ id, name, running }: PairedNode): Action[] {
  const lost = running > 0 ? ` It runs ${counted(running, "task")}, whose work since the last save is lost.` : "";
  return [
    {
      key: "s",
      label: "Unpair",
      on: id,
      scope: "admin",
      form: { title: `Unpair: ${name}`, note: `Its connections are closed.${lost}` },
      run: (daemon) => daemon.call("node.revoke", { node: id }).then(() => `Unpaired ${name}.`),
    },
  ];
}
