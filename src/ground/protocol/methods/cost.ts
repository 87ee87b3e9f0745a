import { z } from "zod";
import { Done, Instant, Moment, Name, TaskId } from "../fields.ts";
import type { MethodGroup } from "../method.ts";
import { Intake, Task } from "../task.ts";
import { CallSize, Tokens } from "../usage.ts";

export const CostMode = z.enum(["fast", "smart", "max"]);
export type CostMode = z.infer<typeof CostMode>;

const BudgetStanding = z.object({
  id: z.string().describe("Names it for `budget.raise`"),
  span: z.enum(["daily", "monthly", "task"]),
  name: z.string(),
  unit: z.enum(["usd", "tokens"]),
  limit: z.number(),
  spent: z.number(),
  state: z.enum(["ok", "warning", "reached"]),
  isDefault: z.boolean(),
});
export type BudgetStanding = z.infer<typeof BudgetStanding>;

const Figures = z.object({
  calls: z.number(),
  costUsd: z.number().nullable().describe("Null when nothing in it has a price"),
  estimatedUsd: z.number().describe("The part of the cost that the provider never reported"),
  estimatedCalls: z.number(),
  input: z.number(),
  output: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
  reasoning: z.number(),
  cacheHitRate: z.number().describe("The share of all input that was read from the cache"),
  unpricedTokens: z.number().describe("Tokens of models with no known price, which the cost leaves out"),
  subscriptionTokens: z.number().describe("Tokens that a subscription paid for"),
});
export type Figures = z.infer<typeof Figures>;

const Grouping = z.enum(["task", "agent", "model", "repo", "day"]);

/** This subject's part of `status`. */
export const costStatus = {
  costMode: CostMode,
  agentSetups: z.record(
    z.string(),
    z.object({
      model: z.string().optional().describe("The agent's model in this cost mode"),
      control: z.string().describe("`gated`, or `sandbox only` where it need not ask; and what else it lacks"),
    }),
  ),
  budgets: z.array(BudgetStanding).describe("Every daily and monthly cap"),
  warnings: z
    .array(z.string())
    .describe("What would stop the work ahead: a cap that is too low, a missing key, low disk"),
  pausedProviders: z.array(
    z.object({
      provider: z.string(),
      model: z.string().optional().describe("The one model that is paused, when the provider's others are not"),
      reason: z.string(),
      detail: z.string(),
      until: Instant,
    }),
  ),
};

declare module "../events.ts" {
  interface EventPayloads {
    "budget.raised": { name: string; unit: BudgetStanding["unit"]; from: number; to: number; by: string };
  }
}

export const costMethods = {
  "cost.report": {
    help: "Show what was spent in some days, or between two moments",
    scopes: ["read"],
    params: z.strictObject({
      by: Grouping.default("day"),
      days: z.int().min(1).max(3660).default(30).describe("Today counts as one"),
      to: z.iso.date().optional().describe("The last of the days; today by default"),
      since: Moment.optional().describe('In place of days, the calls made from a moment on, such as "yesterday 18:00"'),
      until: Moment.optional().describe("With `since`: at most 48 hours after it, and now by default"),
      limit: z.int().min(1).max(10_000).default(50).describe("The most rows, costliest first; days are never cut"),
    }),
    result: z.object({
      by: Grouping,
      from: z.string(),
      to: z.string(),
      moments: z.object({ since: Instant, until: Instant }).optional().describe("When `since` was given"),
      rows: z.array(Figures.extend({ name: z.string(), title: z.string().optional() })),
      more: z.boolean().describe("`limit` left rows out"),
      total: Figures,
    }),
  },
  "cost.setMode": {
    help: "Change the cost mode",
    scopes: ["write"],
    params: z.strictObject({ mode: CostMode }),
    result: z.object({
      mode: CostMode,
      budgetMode: CostMode.describe("The mode whose task budget applies. It changes only with the admin scope"),
    }),
  },
  "budget.set": {
    help: "Change a task's budget. A task that waits at its cap carries on if there is now room",
    scopes: ["admin"],
    params: Intake.pick({ budgetUsd: true, budgetTokens: true })
      .extend({
        id: TaskId,
        only: z.boolean().optional().describe("Lift the limit that is left out, which otherwise stays"),
      })
      .refine(
        (params) => (params.budgetUsd ?? params.budgetTokens) !== undefined,
        "expected budgetUsd or budgetTokens",
      ),
    result: z.object({ task: Task }),
  },
  "budget.holding": {
    help: "List the spent caps that keep a task from calling its model",
    scopes: ["read"],
    params: z.strictObject({ id: TaskId }),
    result: z.object({ task: Task, budgets: z.array(BudgetStanding) }),
  },
  "budget.raise": {
    help: "Raise caps, all or none: a task's for good, a daily one until midnight, a monthly one until the month ends",
    scopes: ["admin"],
    params: z.strictObject({
      limits: z
        .array(z.strictObject({ id: z.string().max(5000), to: z.number().positive().max(1e15) }))
        .min(1)
        .max(100)
        .describe("Each cap's id, and its new limit in its own unit. That must be above the old one and what is spent"),
    }),
    result: Done,
  },
  "provider.resume": {
    help: "Try a paused provider now",
    scopes: ["write"],
    params: z.strictObject({ provider: Name }),
    result: Done,
  },
  "meter.admit": {
    help: "Reply once a model call is recorded and may go out, or may not. A `usage` event settles it",
    scopes: ["runner"],
    params: z.strictObject({
      callId: Name,
      model: z.string().min(1).max(500).optional().describe("The agent's own by default"),
      ...CallSize.shape,
    }),
    result: z.object({
      refusal: z.object({ reason: z.string(), detail: z.string() }).optional(),
    }),
  },
  "meter.progress": {
    help: "Record what is known of a call in flight, which is booked if the call is lost",
    scopes: ["runner"],
    params: z.strictObject({
      callId: Name,
      tokens: Tokens,
      inputIsFinal: z.boolean().describe("The provider has counted the input, so only the output can still grow"),
    }),
    result: Done,
  },
} as const satisfies MethodGroup;
