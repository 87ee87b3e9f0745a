import type { Outcome } from "./attempt-event.ts";
import type { Pane } from "./pane.ts";
import type { Task } from "./task.ts";

/** The payload of each event in the log. A file under `methods/` adds its subject's events by declaration merging. */
export interface EventPayloads {
  "task.changed": { task: Task };
  "attempt.started": { taskId: string; attempt: number; agent: string };
  "attempt.ended": { taskId: string; attempt: number; outcome: Outcome };
  "pane.changed": { pane: Pane };
  /** Something that concerns many tasks needs the operator. Sent once per change of state. */
  alert: { topic: string; text: string };
}

export type EventName = keyof EventPayloads;

export type LoggedEvent = {
  [Name in EventName]: { event: Name; seq: number; at: number; payload: EventPayloads[Name] | null };
}[EventName];
