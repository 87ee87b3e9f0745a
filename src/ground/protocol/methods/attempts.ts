import { z } from "zod";
import { NumberedEvent } from "../attempt-event.ts";
import type { AttemptSpec } from "../attempt-spec.ts";
import { INBOUND, OUTBOUND } from "../away.ts";
import { Done, Name, Nothing } from "../fields.ts";
import type { MethodGroup } from "../method.ts";

const Orders = z.object({
  messages: z.array(z.object({ no: z.number(), text: z.string() })),
  stop: z.boolean(),
});
export type Orders = z.infer<typeof Orders>;

export const attemptMethods = {
  "attempt.attach": {
    help: "Bind this connection to one attempt, as its runner or as its agent, and drop every other scope",
    scopes: ["admin", "runner"],
    params: z.strictObject({ attempt: Name, role: z.enum(["runner", "agent"]) }),
    result: z.object({ spec: z.custom<AttemptSpec>(), acked: z.number(), orders: Orders }),
  },
  "attempt.report": {
    help: "Record the runner's events. Repeats are ignored",
    scopes: ["runner"],
    params: z.strictObject({ events: z.array(NumberedEvent) }),
    result: z.object({
      acked: z.number(),
      taken: z.boolean().optional().describe("These events ended the attempt, and all that it handed back is safe"),
    }),
  },
  "attempt.orders": {
    help: "Reply when the attempt must stop, or has messages after the one named",
    scopes: ["runner"],
    params: z.strictObject({ after: z.int().nonnegative() }),
    result: Orders,
  },
  "attempt.waits": {
    help: "Say whether an agent that has just ended its turn is waiting, for its subtasks or for an answer",
    scopes: ["runner"],
    params: Nothing,
    result: z.object({ waits: z.boolean() }),
  },
  "attempt.diff": {
    help: "Give the patch that was last asked for, and reply when the workspace's changes are wanted again",
    scopes: ["runner"],
    params: z.strictObject({
      diff: z.object({ diff: z.string(), truncated: z.boolean() }).optional(),
      problem: z.string().optional(),
    }),
    result: z.object({
      base: z.string(),
      stat: z.boolean().optional(),
      byFile: z.boolean().optional(),
      raw: z.boolean().optional(),
    }),
  },
  "attempt.renew": {
    help: "Take or renew the lease of an attempt on another machine. Only the first runner to ask ever gets it",
    scopes: ["runner"],
    params: z.strictObject({ holder: Name }),
    result: Done,
  },
  "attempt.pack": {
    help: "Pack what a runner on another machine needs, leaving out the history of commits that it has",
    scopes: ["runner"],
    params: z.strictObject({ have: z.array(z.string().regex(/^[0-9a-f]{40,64}$/)).max(1000) }),
    result: z.object({
      files: z.array(z.enum(OUTBOUND)),
      commits: z.array(z.string()).describe("Those that the runner then has, with their submodules'"),
      shallow: z.string().describe("The commits whose parents the repository lacks"),
    }),
  },
  "attempt.download": {
    help: "Read part of a packed file. Past its end there is nothing",
    scopes: ["runner"],
    params: z.strictObject({ file: z.enum(OUTBOUND), offset: z.int().nonnegative() }),
    result: z.object({ base64: z.string() }),
  },
  "attempt.upload": {
    help: "Write part of a file that the runner hands back",
    scopes: ["runner"],
    params: z.strictObject({
      file: z.enum(INBOUND),
      offset: z.int().nonnegative(),
      base64: z.string(),
      last: z.boolean(),
    }),
    result: Done,
  },
} as const satisfies MethodGroup;
