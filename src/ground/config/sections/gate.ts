import { z } from "zod";
import { Argv, Duration, VariableName } from "../values.ts";

/** Local System One servers take at most 26 options a question, and one of them is always "none". */
const MOST_OPTIONS = 25;
export const PLACEHOLDER = /\{\{(\w+)\}\}/g;

const Approvals = z.strictObject({
  answer_wait: Duration.prefault("30s").describe("How long a call waits for you, before its agent is told to carry on"),
  park_after: Duration.prefault("5m").describe(
    "How long an agent that cannot go on without your answer stays up, before its task is saved and stopped",
  ),
  expire_after: Duration.prefault("7d").describe("How long an approval stays open, and how long it then stays usable"),
  grant_for: Duration.prefault("24h").describe("How long a grant to a repository lasts, unless you say otherwise"),
  max_denials: z.int().positive().default(5).describe("How many denied calls in one attempt park its task"),
  host_wait: Duration.prefault("15s").describe("How long the first connection to a new host waits for an answer"),
  outage_wait: Duration.prefault("10m").describe("How long a call is held while the daemon is away, before a denial"),
});

const Probability = z.number().gt(0).max(1);

const Jev = z.strictObject({
  base_url: z.url({ protocol: /^https?$/ }).describe("The server that has /v1/systemone"),
  model: z
    .string()
    .min(1)
    .default("jev-1.14.0")
    .describe("The model. Name an exact version, since thresholds that suit one may not suit another"),
  api_key_env: VariableName.optional().describe("The variable in the daemon's environment that holds the key"),
  mode: z.enum(["enforce", "shadow"]).default("enforce").describe("`shadow` only records what it would have done"),
  timeout: Duration.prefault("5s").describe("How long one request may take"),
  retry_delay: Duration.prefault("1s").describe("The wait after a failure; it doubles each time, up to a minute"),
  block_at: Probability.default(0.7).describe("The probability of `block` from which it blocks"),
  proceed_at: Probability.default(0.7).describe("The probability of `proceed` below which you are asked"),
  routine_at: Probability.default(0.9).describe("The probability that a routine and each of its parameters need"),
});
export type JevConfig = z.output<typeof Jev>;

const Routine = z
  .strictObject({
    command: Argv.describe("The program and its arguments; {{NAME}} in an argument stands for a parameter"),
    description: z.string().min(1).optional().describe("What it does. With this, Jev may resolve a prompt to it"),
    params: z
      .record(z.string().regex(/^\w+$/), z.array(z.string().min(1)).min(1).max(MOST_OPTIONS))
      .default({})
      .describe("Each parameter, with every value that it may take"),
    repo: z.string().optional().describe("The repository it runs in, by name or path, unless the task names one"),
  })
  .superRefine(({ command, params }, context) => {
    for (const [, name = ""] of command.join(" ").matchAll(PLACEHOLDER)) {
      if (Object.hasOwn(params, name)) continue;
      context.addIssue({ code: "custom", path: ["params"], message: `expected the values of ${name}` });
    }
  });
export type Routine = z.output<typeof Routine>;

export const gateSections = {
  approvals: Approvals.prefault({}),
  jev: Jev.optional(),
  routines: z
    .record(z.string(), Routine)
    .refine(
      (routines) => Object.values(routines).filter(({ description }) => description).length <= MOST_OPTIONS,
      `expected at most ${MOST_OPTIONS} with a description, since Jev chooses among those`,
    )
    .default({}),
};
