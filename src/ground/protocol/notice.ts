import { z } from "zod";
import { Instant } from "./fields.ts";

export const NoticeKind = z.enum(["blocked", "failed", "stalled", "done", "alert"]);
export type NoticeKind = z.infer<typeof NoticeKind>;

/** One change of state, on its way out to the operator. */
export const Notice = z.object({
  id: z.string().describe("The same at each try, so that a repeat can be told"),
  kind: NoticeKind,
  at: Instant,
  host: z.string(),
  text: z.string().describe("One line for people"),
  taskId: z.string().optional(),
  reason: z.string().optional().describe("The task's reason, or the alert's topic"),
  next: z.string().optional().describe("The command to run next"),
});
export type Notice = z.infer<typeof Notice>;
