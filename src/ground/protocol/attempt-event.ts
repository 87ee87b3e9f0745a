import { z } from "zod";
import { Crossing } from "./candidates.ts";
import { DraftedPlan } from "./drafted-plan.ts";
import { LineMarks } from "./evidence.ts";
import { Instant } from "./fields.ts";
import { REASONS } from "./reasons.ts";
import { Opinion } from "./review.ts";
import { Checkpoint, Closing, Commit, Grade } from "./revision.ts";
import { Check } from "./task.ts";
import { Usage } from "./usage.ts";

export const Outcome = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("done") }),
  z.object({
    kind: z.literal("failed"),
    reason: z.enum(REASONS),
    detail: z.string(),
    passing: z.boolean().optional().describe("The fault may clear by itself, so another try is worth it"),
  }),
  z.object({ kind: z.literal("parked"), reason: z.enum(REASONS), detail: z.string() }),
  z.object({ kind: z.literal("stopped") }),
]);
export type Outcome = z.infer<typeof Outcome>;

export const Phase = z.enum(["preparing", "setup", "agent", "saving", "verify"]);
export type Phase = z.infer<typeof Phase>;

/** What a runner tells the daemon, in the same words for every harness. */
export const AttemptEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("started"), confinement: z.string() }),
  z.object({ type: z.literal("phase"), phase: Phase }),
  z.object({ type: z.literal("based"), commit: Commit }).describe("Only in what was spooled or logged in format 10"),
  z.object({ type: z.literal("conversation"), id: z.string().describe("The harness's handle for resuming") }),
  z.object({ type: z.literal("prompt"), text: z.string(), upTo: z.number().describe("The last message it carries") }),
  z.object({
    type: z.literal("message"),
    text: z.string(),
    reviewer: z.string().optional().describe("Who said it, if not the task's own agent"),
  }),
  z.object({
    type: z.literal("tool_start"),
    callId: z.string(),
    tool: z.string(),
    summary: z.string(),
    digest: z.string().optional().describe("Of the whole input, to tell a repeated call from a similar one"),
  }),
  z.object({ type: z.literal("tool_end"), callId: z.string(), failed: z.boolean(), output: z.string() }),
  z.object({ type: z.literal("output"), text: z.string() }),
  z.object({ type: z.literal("note"), text: z.string() }),
  z.object({ type: z.literal("idle") }),
  Usage.extend({ type: z.literal("usage") }),
  Check.extend({ type: z.literal("checked"), grade: Grade.optional() }),
  z.object({ type: z.literal("compared"), crossing: Crossing }),
  z.object({ type: z.literal("marked"), marks: LineMarks }),
  z.object({
    type: z.literal("ended"),
    outcome: Outcome,
    exitCode: z.number().optional(),
    unbegun: z.boolean().optional().describe("It ended before its plain command was started"),
    bundled: z.boolean().describe("The attempt's directory holds a bundle of its work"),
    checkpoint: Checkpoint.optional().describe("The work was saved, and not handed in"),
    closing: Closing.optional(),
    review: Opinion.optional(),
    plan: DraftedPlan.optional(),
    complaint: z.string().optional().describe("What the repository's commit hooks have against the work"),
    waits: z.boolean().optional().describe("The agent ended its turn to wait for something, and has not finished"),
    unsaved: z.array(z.string()).optional().describe("Files that git leaves out of the work, such as ignored ones"),
  }),
]);
export type AttemptEvent = z.infer<typeof AttemptEvent>;
export type EventOfType<Type extends AttemptEvent["type"]> = Extract<AttemptEvent, { type: Type }>;

export const NumberedEvent = z.object({ seq: z.int().positive(), at: Instant, event: AttemptEvent });
export type NumberedEvent = z.infer<typeof NumberedEvent>;

/** The daemon adds gate verdicts to what the runner reports. */
export const TranscriptEvent = z.union([
  AttemptEvent,
  z.object({
    type: z.literal("verdict"),
    callId: z.string(),
    decision: z.string(),
    rule: z.string(),
    reason: z.string(),
  }),
]);
export type TranscriptEvent = z.infer<typeof TranscriptEvent>;

export const TranscriptEntry = z.object({ no: z.number(), attempt: z.number(), at: Instant, event: TranscriptEvent });
export type TranscriptEntry = z.infer<typeof TranscriptEntry>;
