import { z } from "zod";
import { Duration, VariableName } from "../values.ts";

const Interval = Duration.refine((ms) => ms >= 1000, "expected a second or more");

const Issues = z.strictObject({
  label: z
    .string()
    .min(1)
    .describe("Each open issue that someone with write access gave this label becomes a task, once"),
  every: Interval.prefault("10m").describe("How often to look for them"),
  target: z
    .string()
    .optional()
    .describe("The branch that their tasks start from and land on. By default the forge's default branch"),
  agent: z.string().optional(),
  budget_usd: z.number().positive().optional().describe("For each task"),
});

export const Forge = z
  .strictObject({
    kind: z.enum(["github", "gitea", "forgejo"]).default("github"),
    url: z
      .url({ protocol: /^https?$/ })
      .optional()
      .describe("The project's web address, if it cannot be told from the remote's"),
    token_env: VariableName.optional().describe(
      "For Gitea and Forgejo: the daemon's variable that holds an access token",
    ),
    poll: Interval.prefault("2m").describe("How often to look at each open pull request"),
    max_rounds: z.int().min(0).default(5).describe("How often a pull request may send its task back to the agent"),
    rounds_usd: z
      .number()
      .positive()
      .default(10)
      .describe("No round starts once a task has spent this much in its pull request"),
    issues: Issues.optional(),
  })
  .refine(({ kind, token_env }) => kind === "github" || token_env !== undefined, {
    path: ["token_env"],
    message: "is needed for Gitea and Forgejo",
  });
export type ForgeConfig = z.output<typeof Forge>;
