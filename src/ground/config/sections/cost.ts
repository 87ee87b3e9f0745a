import { z } from "zod";

const PerMillion = z.number().nonnegative();
const Usd = z.number().nonnegative().max(1_000_000).optional();
const Count = z.int().nonnegative().optional();

/** A cap that has a default goes only when it is lifted by name. */
const liftable = (cap: typeof Usd | typeof Count): z.ZodOptional<z.ZodType<number | "none">> =>
  z.union([cap.unwrap(), z.literal("none")], 'expected an amount, or "none"').optional();

export const Price = z.strictObject({
  input: PerMillion.describe("USD per million input tokens"),
  output: PerMillion.describe("USD per million output tokens"),
  cache_read: PerMillion.optional().describe("USD per million cached tokens read; `input` by default"),
  cache_write: PerMillion.optional().describe("USD per million tokens written to the cache; `input` by default"),
  cache_write_1h: PerMillion.optional().describe("The same for a cache kept an hour; `cache_write` by default"),
});
export type Price = z.output<typeof Price>;

const PeriodCaps = z.strictObject({
  daily_usd: Usd.describe("The most that may be spent in a day"),
  daily_tokens: Count.describe("The most tokens in a day, cached ones included"),
  monthly_usd: Usd.describe("The most that may be spent in a calendar month"),
  monthly_tokens: Count.describe("The most tokens in a calendar month, cached ones included"),
});

const TaskCaps = z.strictObject({
  task_usd: liftable(Usd).describe('The budget of a task that has none of its own, subtasks included. "none" lifts it'),
  task_tokens: liftable(Count).describe("The same in tokens"),
});

const Budget = z.strictObject({
  ...PeriodCaps.shape,
  daily_usd: liftable(Usd).describe('The most that may be spent in a day; 20 by default, and "none" lifts it'),
  daily_tokens: liftable(Count).describe(
    'The most tokens in a day, cached ones included; by default 50M of unpriced or subscription use, and "none" lifts it',
  ),
  ...TaskCaps.shape,
  warn_at: z.number().positive().max(1).default(0.8).describe("The share of a cap at which an alert is sent"),
  agents: z.record(z.string(), PeriodCaps).default({}).describe("Caps for one agent"),
  repos: z.record(z.string(), PeriodCaps).default({}).describe("Caps for one repository under [repos]"),
  modes: z
    .strictObject({ fast: TaskCaps.optional(), smart: TaskCaps.optional(), max: TaskCaps.optional() })
    .default({})
    .describe("The task budget in one cost mode"),
});

export const costSections = {
  prices: z.record(z.string(), Price).default({}),
  budget: Budget.prefault({}),
};
