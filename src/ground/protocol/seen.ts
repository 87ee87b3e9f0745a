import { z } from "zod";
import { TASK_STATUSES } from "./statuses.ts";

export const Settled = z.enum(["no", "rejected", "landed"]);
export type Settled = z.infer<typeof Settled>;

/** A task as its caller saw it. Each field that is given is compared in the transaction that acts. */
export const Seen = z.object({
  revision: z.int().nonnegative().optional().describe("Refuse unless this is still its newest revision. 0 is none"),
  status: z
    .enum(TASK_STATUSES)
    .optional()
    .describe("The status that you saw. Refuse if the task has since ended, ended otherwise or been set going again"),
  attempts: z.int().nonnegative().optional().describe("Refuse unless it has had just this many attempts"),
  settled: Settled.optional().describe("Whether you saw its work rejected or landed. Refuse if that has changed"),
});
export type Seen = z.infer<typeof Seen>;
