import { z } from "zod";
import { Done, filledText, Instant, Name, Nothing, text } from "../fields.ts";
import type { MethodGroup } from "../method.ts";
import { Milliseconds, type NodeCommand, nodeCommands } from "../node-commands.ts";

/** Among a node's commands, it stands for taking tasks. Only the gateway itself can order it. */
export const RUN_TASKS = "task.run";

const Permissions = z.object({
  screenRecording: z.boolean(),
  accessibility: z.boolean(),
  microphone: z.boolean(),
  notifications: z.boolean(),
  speechRecognition: z.boolean(),
});
export type Permissions = z.infer<typeof Permissions>;

/** What a node says of itself. */
export const Hello = z.object({
  name: Name,
  platform: Name,
  arch: Name,
  version: Name,
  home: filledText(4096).describe("Where its commands run unless they say otherwise"),
  commands: z.array(Name).max(100),
  capabilities: z.array(Name).max(200),
  permissions: Permissions,
  maxRunning: z.int().positive(),
});
export type Hello = z.infer<typeof Hello>;

const PairedNode = Hello.extend({
  id: z.string(),
  connected: z.boolean(),
  address: z.string().optional(),
  unapproved: z.array(z.string()).describe("Commands that it has offered since it was approved"),
  declined: z.array(z.string()).describe("Those of them that the operator has turned down"),
  running: z.number().describe("Its attempts"),
  pairedAt: Instant,
});
export type PairedNode = z.infer<typeof PairedNode>;

const PairingRequest = z.object({
  code: z.string().describe("The node shows the same. For a paired node that offers more, its id"),
  name: z.string(),
  platform: z.string(),
  address: z.string().optional(),
  commands: z.array(z.string()).describe("What approving it would allow"),
  paired: z.boolean().describe("It is paired already, and offers more"),
});
export type PairingRequest = z.infer<typeof PairingRequest>;

const Order = z.object({
  id: z.string(),
  command: z.string(),
  params: z.unknown(),
  timeoutMs: z.number().optional(),
  keyed: z.enum(["first", "repeat"]).optional().describe("Keep the result; or give the kept one, and run nothing"),
});
export type Order = z.infer<typeof Order>;

const CanvasAction = z.object({
  name: text(1000),
  surfaceId: text(1000),
  sourceComponentId: text(1000),
  context: z.record(z.string(), z.unknown()),
});
export type CanvasAction = z.infer<typeof CanvasAction>;

const Press = z.strictObject({ action: CanvasAction, order: Name.describe("The one that last drew on its surface") });
export type Press = z.infer<typeof Press>;

export interface NodeEvents {
  "node.changed": {
    id: string;
    name: string;
    change: "paired" | "approved" | "declined" | "connected" | "disconnected" | "revoked";
    by?: string;
  };
  /** A request to pair came or went. */
  "node.pending": { waiting: number };
  "node.invoked": { node: string; command: string; by: string };
  "canvas.action": { node: string; action: CanvasAction };
}

const NodeName = Name.describe("A node's name, its id, or six or more characters that its id starts with");

export const nodeMethods = {
  "node.list": {
    help: "List the paired nodes, connected ones first, with their permissions freshly probed",
    scopes: ["read", "agent"],
    params: Nothing,
    result: z.object({ nodes: z.array(PairedNode) }),
  },
  "node.describe": {
    help: "Show one node, with its permissions freshly probed",
    scopes: ["read", "agent"],
    params: z.strictObject({ node: NodeName }),
    result: z.object({ node: PairedNode }),
  },
  "node.pending": {
    help: "List the nodes that wait to be paired, or to have more commands approved",
    scopes: ["read"],
    params: Nothing,
    result: z.object({ requests: z.array(PairingRequest) }),
  },
  "node.approve": {
    help: "Pair the node that shows this code, or approve what a paired node now offers",
    scopes: ["admin"],
    params: z.strictObject({
      code: Name,
      name: Name.optional().describe("Call it this in place of its own name"),
      commands: Hello.shape.commands
        .optional()
        .describe("Those that were shown. It is refused if the node now asks for others"),
    }),
    result: z.object({ node: PairedNode }),
  },
  "node.reject": {
    help: "Turn away the node that shows this code, or turn down what a paired node now offers",
    scopes: ["admin"],
    params: z.strictObject({ code: Name }),
    result: Done,
  },
  "node.revoke": {
    help: "Unpair a node, and close its connections and those of its attempts",
    scopes: ["admin"],
    params: z.strictObject({ node: NodeName }),
    result: Done,
  },
  "node.invoke": {
    help: "Run a command on a node. `system.run` needs the admin scope and passes the gate, as does all that an agent asks",
    scopes: ["write", "admin", "agent"],
    params: z.strictObject({
      node: NodeName.optional().describe("It may be left out when one connected node has the command"),
      command: z.enum(Object.keys(nodeCommands) as NodeCommand[]),
      params: z.record(z.string(), z.unknown()).optional(),
      timeoutMs: Milliseconds.optional().describe("How long the node has, once the gate has let the call through"),
      waitMs: z.number().nonnegative().max(2e9).optional().describe("How long to wait for an approval"),
      idempotencyKey: Name.optional().describe("A repeat within a day runs nothing. An agent must give one"),
    }),
    result: z.object({ node: z.string(), payload: z.unknown() }),
  },
  "node.hello": {
    help: "Make this the node's connection, and say what it offers",
    scopes: ["node"],
    params: Hello,
    result: z.object({ node: PairedNode }),
  },
  "node.orders": {
    help: "Reply with the node's next order",
    scopes: ["node"],
    params: Nothing,
    result: Order,
  },
  "node.result": {
    help: "Give the result of an order",
    scopes: ["node"],
    params: z.strictObject({
      id: Name,
      payload: z.unknown().optional(),
      error: z.object({ code: z.string(), message: z.string() }).optional(),
    }),
    result: Done,
  },
  "node.action": {
    help: "Record that a button on the node's canvas was pressed, and tell the agent that drew it",
    scopes: ["node"],
    params: Press.refine((press) => JSON.stringify(press).length <= 65_536, "expected at most 64 KB"),
    result: Done,
  },
} as const satisfies MethodGroup;
