import { z } from "zod";

/** From the mildest to the strictest. */
export const Decision = z.enum(["allow", "require_grant", "block"]);
export type Decision = z.infer<typeof Decision>;

export const EffectKind = z.enum([
  "read",
  "write",
  "delete",
  "discard",
  "run",
  "run_download",
  "network",
  "push",
  "publish",
  "change_host",
  "change_remote",
  "control",
  "tool",
  "node",
  "unknown",
]);
export type EffectKind = z.infer<typeof EffectKind>;

export const Place = z.enum(["workspace", "temp", "outside", "colibri", "unresolved", "loopback", "none"]);
export type Place = z.infer<typeof Place>;

/** One thing that a tool call would do. It holds all that a policy may ask, so it can be judged again later. */
export const Effect = z.object({
  kind: EffectKind,
  target: z.string().describe("A path with its links followed, a host, a tool's name or a command, by kind"),
  key: z.string().describe("The same whenever the effect is; grants are matched on it"),
  place: Place.describe("Where the target lies"),
  program: z.string().describe("The program or tool that has the effect"),
  secret: z.boolean().optional().describe("The target is or holds credentials"),
  port: z.number().optional(),
  push: z
    .object({ remote: z.string(), refspecs: z.array(z.string()), force: z.boolean(), options: z.array(z.string()) })
    .optional()
    .describe("What `git push` was asked, where all of it is known and it concerns the workspace"),
});
export type Effect = z.infer<typeof Effect>;

export const Verdict = z.object({
  decision: Decision,
  rule: z.string(),
  reason: z.string().describe("For the agent: what is wrong, and what to do instead"),
});
export type Verdict = z.infer<typeof Verdict>;

export const JudgedEffect = Effect.extend(Verdict.shape);
export type JudgedEffect = z.infer<typeof JudgedEffect>;

/** The strictest verdict on a call's effects. No grant lifts a `block`. */
export const Judgement = Verdict.extend({ policyHash: z.string(), effects: z.array(JudgedEffect) });
export type Judgement = z.infer<typeof Judgement>;
