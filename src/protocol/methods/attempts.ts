import { z } from "zod";
import { NumberedEvent } from "../attempt-event.ts";
import type { AttemptSpec } from "../attempt-spec.ts";
import { Name } from "../fields.ts";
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
    result: z.object({ acked: z.number() }),
  },
  "attempt.orders": {
    help: "Reply when the attempt must stop, or has messages after the one named",
    scopes: ["runner"],
    params: z.strictObject({ after: z.int().nonnegative() }),
    result: Orders,
  },
} as const satisfies MethodGroup;
