import { z } from "zod";
import { Done, Name, Nothing } from "../fields.ts";
import type { MethodGroup } from "../method.ts";
import { OPERATOR_SCOPES } from "../scopes.ts";
import { TaskStatus } from "../task.ts";
import { costStatus } from "./cost.ts";
import { gateStatus } from "./gate.ts";
import { gatewayStatus } from "./gateway.ts";
import { memoryStatus } from "./memory.ts";
import { policyStatus } from "./policy.ts";
import { scheduleStatus } from "./schedules.ts";
import { Pause } from "./tasks.ts";

export const Status = z.object({
  version: z.string(),
  pid: z.number(),
  uptimeMs: z.number(),
  host: z.object({ name: z.string(), platform: z.string(), arch: z.string() }),
  paths: z.object({ config: z.string(), state: z.string(), socket: z.string() }),
  confinement: z.object({ sandbox: z.string(), problem: z.string().optional() }),
  agents: z.array(
    z.object({
      name: z.string(),
      harness: z.string(),
      model: z.string().optional(),
      capabilities: z.array(z.string()),
      running: z.number(),
    }),
  ),
  sessions: z.number().describe("Attempts that are running"),
  pauses: z.array(Pause),
  maxRunning: z.number(),
  tasks: z.record(TaskStatus, z.number()),
  seq: z.number().describe("The newest event"),
  configProblem: z.string().optional().describe("Why the config file as it stands is not the one in force"),
  ...costStatus,
  ...scheduleStatus,
  ...gatewayStatus,
  ...memoryStatus,
  ...gateStatus,
  ...policyStatus,
});
export type Status = z.infer<typeof Status>;

export const SystemCheck = z.object({ name: z.string(), ok: z.boolean(), detail: z.string() });
export type SystemCheck = z.infer<typeof SystemCheck>;

declare module "../events.ts" {
  interface EventPayloads {
    /** Retention removed the payloads of all events up to this one. */
    "log.erased": { through: number };
  }
}

export const systemMethods = {
  status: {
    help: "Show the daemon, its agents and how many tasks are in each status",
    scopes: ["read"],
    params: Nothing,
    result: Status,
  },
  ping: {
    help: "Answer at once, with the two things that change without an event: the date and the config",
    scopes: ["read"],
    params: Nothing,
    result: z.object({
      today: z.string().describe("The daemon's date, by which daily caps go"),
      configReads: z.number().describe("How often this daemon has read its config file again"),
    }),
  },
  "events.subscribe": {
    help: "Receive events on this connection, starting after a sequence number or from now",
    scopes: ["read"],
    params: z.strictObject({ after: z.int().nonnegative().optional(), events: z.array(Name).max(100).optional() }),
    result: z.object({ seq: z.number().describe("Events follow from just after this one") }),
  },
  "connection.narrow": {
    help: "Give up every scope of this connection but the ones named, for good",
    scopes: OPERATOR_SCOPES,
    params: z.strictObject({ scopes: z.array(z.enum(OPERATOR_SCOPES)) }),
    result: z.object({ scopes: z.array(z.string()) }),
  },
  "audit.verify": {
    help: "Check the event log's hash chain, and that it still holds an earlier head",
    scopes: ["read"],
    params: z.strictObject({
      head: z
        .string()
        .regex(/^\d+:[0-9a-f]{64}$/, "expected SEQ:HASH, as `colibri audit verify` prints it")
        .optional(),
    }),
    result: z.object({
      intact: z.boolean(),
      events: z.number(),
      head: z.string(),
      problem: z.string().optional(),
      erased: z.number().optional().describe("The last event whose payload retention has removed"),
    }),
  },
  "system.check": {
    help: "Run the start-up checks: config, sandbox, git, disk, and each agent's program and key",
    scopes: ["read"],
    params: Nothing,
    result: z.object({ checks: z.array(SystemCheck) }),
  },
  "config.reload": {
    help: "Read the config file again. A broken file leaves the one in force alone",
    scopes: ["admin"],
    params: Nothing,
    result: Done,
  },
  "daemon.stop": {
    help: "Stop the daemon. Agents carry on unless `agents` is set, which saves their work and queues their tasks again",
    scopes: ["admin"],
    params: z.strictObject({ agents: z.boolean().optional() }),
    result: z.object({ running: z.number().describe("Attempts left running") }),
  },
} as const satisfies MethodGroup;
