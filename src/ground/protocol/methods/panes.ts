import { z } from "zod";
import { Done, Name, Nothing, TaskId, text } from "../fields.ts";
import type { MethodGroup } from "../method.ts";
import { Pane, Session } from "../pane.ts";
import { Seen } from "../seen.ts";

const HerdrStanding = z.object({
  connected: z.boolean(),
  problem: z.string().optional().describe("Why a herdr that seems to be running cannot be followed"),
});
export type HerdrStanding = z.infer<typeof HerdrStanding>;

const HerdrPaneId = Name.describe("As `snapshot` gives it, such as herdr:w1:p2");

export interface PaneEvents {
  /** An agent in herdr has gone, or a task that failed before any attempt has been retried. */
  "pane.removed": { id: string };
  "pane.sent": { id: string; by: string };
}

export const paneMethods = {
  snapshot: {
    help: "Show every live or blocked pane, the failures yet to be dealt with, and the latest that ended, those that need attention first",
    scopes: ["read"],
    params: Nothing,
    result: z.object({ panes: z.array(Pane), seq: z.number(), herdr: HerdrStanding }),
  },
  "session.get": {
    help: "Summarise one pane from the record, with no model call",
    scopes: ["read"],
    params: z.strictObject({ id: TaskId }),
    result: z.object({ session: Session }),
  },
  "pane.dismiss": {
    help: "Stop a failed task from asking for attention. The task stays as it is",
    scopes: ["write"],
    params: z.strictObject({ id: TaskId, ...Seen.shape }),
    result: Done,
  },
  "pane.read": {
    help: "Read the screen of an agent in herdr",
    scopes: ["admin"],
    params: z.strictObject({ id: HerdrPaneId, lines: z.int().min(1).max(1000).default(200) }),
    result: z.object({ text: z.string() }),
  },
  "pane.send": {
    help: "Type a line for an agent in herdr, and then press keys. No sandbox or gate stands around that agent",
    scopes: ["admin"],
    params: z.strictObject({
      id: HerdrPaneId,
      text: text(100_000)
        .regex(/^\P{Cc}*$/u, "must be one line, with no control characters")
        .optional(),
      keys: z.array(Name).max(20).default(["enter"]).describe("By herdr's names, such as enter, esc or ctrl+c"),
    }),
    result: Done,
  },
  "pane.open": {
    help: "Show a task that has started in a pane of herdr, until it finishes",
    scopes: ["admin"],
    params: z.strictObject({ id: TaskId }),
    result: z.object({ paneId: z.string().describe("herdr's id of the pane") }),
  },
} as const satisfies MethodGroup;
