import { z } from "zod";
import { Done, Nothing, TaskId } from "../fields.ts";
import type { MethodGroup } from "../method.ts";
import { Task } from "../task.ts";

const Size = z.strictObject({ columns: z.int().min(1).max(10_000), rows: z.int().min(1).max(10_000) });

/** What a person does at their terminal: bytes in Base64, or a new size. */
export const TerminalInput = z.union([z.strictObject({ keys: z.base64().max(1_000_000) }), Size]);
export type TerminalInput = z.infer<typeof TerminalInput>;

export const VisitSpec = Size.extend({
  open: z.enum(["shell", "agent"]).describe("A shell, or the harness's own interface on the task's conversation"),
  term: z
    .string()
    .regex(/^[\w.+-]{1,64}$/)
    .describe("The terminal's TERM"),
});
export type VisitSpec = z.infer<typeof VisitSpec>;

export const visitMethods = {
  "visit.open": {
    help: "Pause a task's agent, and open a terminal in its sandbox. It lasts until its program ends or this connection does",
    scopes: ["admin"],
    params: VisitSpec.extend({ id: TaskId }),
    result: z.object({ task: Task }),
  },
  "visit.read": {
    help: "Reply with what this connection's terminal prints next, in Base64, and at last with the task as it was left",
    scopes: ["admin"],
    params: Nothing,
    result: z.object({ output: z.string(), task: Task.optional(), problem: z.string().optional() }),
  },
  "visit.write": {
    help: "Type into this connection's terminal, or resize it",
    scopes: ["admin"],
    params: z.strictObject({ input: TerminalInput }),
    result: Done,
  },
  "attempt.input": {
    help: "Reply with what the person who is visiting this attempt does next",
    scopes: ["runner"],
    params: Nothing,
    result: z.object({ inputs: z.array(TerminalInput) }),
  },
  "attempt.output": {
    help: "Pass on what a visit's terminal printed, and reply once its reader has taken that",
    scopes: ["runner"],
    params: z.strictObject({ output: z.base64() }),
    result: Done,
  },
} as const satisfies MethodGroup;
