import { z } from "zod";
import { Phase } from "./attempt-event.ts";
import { Instant } from "./fields.ts";
import { Settled } from "./seen.ts";
import { TASK_STATUSES } from "./statuses.ts";

export const PaneState = z.enum(["idle", "working", "blocked", "done", "error"]);
export type PaneState = z.infer<typeof PaneState>;

/** One agent at work, as a dashboard shows it. Its id is its task's, unless the agent runs in herdr. */
export const Pane = z.object({
  id: z.string(),
  title: z.string(),
  agent: z.string(),
  harness: z.string(),
  state: PaneState,
  status: z.enum(TASK_STATUSES).optional().describe("Its task's"),
  attempts: z.number().optional().describe("Its task's"),
  revision: z.number().optional().describe("The number of its task's newest revision"),
  settled: Settled.optional().describe("Whether its task's work was rejected or has landed"),
  phase: Phase.optional(),
  tool: z.string().optional().describe("The tool call in progress"),
  reason: z.string().optional().describe("Its task's, or `cancelled` for one that is done because it was stopped"),
  detail: z.string().optional().describe("The start of the reason in words, or the whole of a question"),
  terminal: z.literal("herdr").optional().describe("It runs in this program's terminal, and has no task"),
  live: z.boolean().describe("Its process is running"),
  stalled: z.boolean(),
  needsAttention: z.boolean(),
  costUsd: z.number().nullable(),
  startedAt: Instant,
  lastEventAt: Instant,
});
export type Pane = z.infer<typeof Pane>;

export const Session = z.object({
  pane: Pane,
  prompt: z.string(),
  tools: z.record(z.string(), z.number()).describe("Calls by tool name"),
  filesChanged: z.array(z.string()),
  lastMessage: z.string().optional(),
});
export type Session = z.infer<typeof Session>;
