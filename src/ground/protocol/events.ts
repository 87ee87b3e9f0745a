import type { Outcome } from "./attempt-event.ts";
import type { Role } from "./attempt-spec.ts";
import type { CandidateEvents } from "./methods/candidates.ts";
import type { ExternalMcpEvents } from "./methods/external-mcp.ts";
import type { GateEvents } from "./methods/gate.ts";
import type { GatewayEvents } from "./methods/gateway.ts";
import type { MemoryEvents } from "./methods/memory.ts";
import type { NodeEvents } from "./methods/nodes.ts";
import type { OperationEvents } from "./methods/operations.ts";
import type { PaneEvents } from "./methods/panes.ts";
import type { ScheduleEvents } from "./methods/schedules.ts";
import type { DispatchEvents } from "./methods/tasks.ts";
import type { WorkEvents } from "./methods/work.ts";
import type { Pane } from "./pane.ts";
import type { Task } from "./task.ts";

/** The payload of each event in the log. */
export interface EventPayloads
  extends DispatchEvents,
    WorkEvents,
    CandidateEvents,
    OperationEvents,
    ExternalMcpEvents,
    PaneEvents,
    ScheduleEvents,
    MemoryEvents,
    GateEvents,
    GatewayEvents,
    NodeEvents {
  "task.changed": { task: Task };
  "attempt.started": { taskId: string; attempt: number; agent: string; role: Role };
  "attempt.ended": { taskId: string; attempt: number; outcome: Outcome; role: Role };
  "pane.changed": { pane: Pane };
  /** Something that concerns many tasks needs the operator. Sent once per change of state. */
  alert: { topic: string; text: string };
}

export type EventName = keyof EventPayloads;

export type LoggedEvent = {
  [Name in EventName]: { event: Name; seq: number; at: number; payload: EventPayloads[Name] | null };
}[EventName];
