import { z } from "zod";
import { Done, Nothing, TaskId } from "../fields.ts";
import type { MethodGroup } from "../method.ts";
import { Pane, Session } from "../pane.ts";

export const paneMethods = {
  snapshot: {
    help: "Show every live or blocked pane and the latest that ended, those that need attention first",
    scopes: ["read"],
    params: Nothing,
    result: z.object({ panes: z.array(Pane), seq: z.number() }),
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
    params: z.strictObject({ id: TaskId }),
    result: Done,
  },
} as const satisfies MethodGroup;
