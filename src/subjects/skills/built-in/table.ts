import approvals from "./approvals.md" with { type: "text" };
import morning from "./morning.md" with { type: "text" };
import queue from "./queue.md" with { type: "text" };
import stuck from "./stuck.md" with { type: "text" };

/** The text of each skill that comes with Colibri, by name. */
export const BUILT_IN: Record<string, string> = {
  "colibri-approvals": approvals,
  "colibri-morning-review": morning,
  "colibri-queue-work": queue,
  "colibri-stuck-task": stuck,
};
