import { z } from "zod";
import { Instant, Moment, Name, Nothing, TaskId } from "../fields.ts";
import type { MethodGroup } from "../method.ts";
import { Check, Task } from "../task.ts";
import { Firing } from "./schedules.ts";
import { Landing, Staging } from "./work.ts";

export const ReportItem = z.object({
  task: Task,
  check: Check.optional().describe("With only the last lines of its output, and none if it passed"),
  landing: Landing.optional().describe("The last landing of its newest revision"),
  wishes: z
    .array(z.string())
    .optional()
    .describe("Its agent's latest calls to push or to open a pull request, not run"),
  next: z.string().optional().describe("The command to run next"),
});
export type ReportItem = z.infer<typeof ReportItem>;

export const Report = z.object({
  since: Instant,
  until: Instant,
  cleared: z.boolean().describe("`since` is when the report was last cleared"),
  timezone: z.string(),
  needsYou: z.array(ReportItem).describe("Waiting for the operator, or done and not ready without them"),
  ready: z.array(ReportItem).describe("What `land --ready` would take"),
  failed: z.array(ReportItem),
  finished: z.array(ReportItem).describe("Landed, cancelled, or done with nothing to land"),
  waiting: z.array(ReportItem).describe("Waiting for something that passes by itself"),
  earlier: z
    .object({ ready: z.number(), failed: z.number(), since: z.string().describe("A period that takes them in") })
    .optional()
    .describe("With `since`: work from before the period that has not been landed, or failed in the week before it"),
  staging: z.array(Staging).describe("For each target that has work which is ready"),
  more: z.boolean().describe("Some list was cut at the limit"),
  running: z.number(),
  queued: z.number(),
  unroutable: z.array(z.string()).describe("Why some queued tasks cannot start"),
  notRun: z.array(Firing).describe("Times at which a schedule submitted nothing"),
  undelivered: z.array(z.object({ destination: z.string(), notices: z.number(), problem: z.string() })),
  spend: z.object({
    costUsd: z.number().nullable(),
    calls: z.number(),
    tokens: z.number(),
    unpricedTokens: z.number(),
  }),
});
export type Report = z.infer<typeof Report>;

export const Inventory = z.object({
  schema: z.string(),
  host: z.string(),
  os: z.string(),
  node: z.string().nullable(),
  npm: z.string().nullable(),
  npm_prefix: z.string().nullable(),
  package_manager: z.string().nullable(),
  pi: z.string().nullable(),
  zot: z.string().nullable(),
  claude: z.string().nullable(),
  codex: z.string().nullable(),
  git: z.string().nullable(),
  colibri: z.string(),
  capabilities: z.array(z.string()).describe("What this machine offers every agent and command"),
});
export type Inventory = z.infer<typeof Inventory>;

const Workspace = z.object({ taskId: z.string(), bytes: z.number(), why: z.string() });
const Cleared = z.object({ count: z.number(), bytes: z.number() });
export type Cleared = z.infer<typeof Cleared>;

export interface OperationEvents {
  "report.cleared": { until: number; by: string };
  "workspace.removed": z.infer<typeof Workspace>;
}

export const operationMethods = {
  "report.get": {
    help: "Show what finished, failed or waits, with the next command for each",
    scopes: ["read"],
    params: z.strictObject({
      since: Moment.optional().describe(
        '"8h", "yesterday 18:00", ISO 8601; by default since it was last cleared, with all older work and failures that are still to be dealt with',
      ),
      timezone: Name.optional(),
      limit: z.int().min(1).max(5000).optional().describe("For each status, newest first; 200 by default"),
    }),
    result: Report,
  },
  "report.clear": {
    help: "Start the report afresh. Work and failures that are still to be dealt with stay in it",
    scopes: ["write"],
    params: z.strictObject({
      until: z.int().nonnegative().optional().describe("The `until` of the report that was read; now by default"),
    }),
    result: z.object({ since: Instant }),
  },
  "task.open": {
    help: "List the tasks that are done, and whose work has been neither landed nor turned down, newest first",
    scopes: ["read"],
    params: z.strictObject({ limit: z.int().min(1).max(5000).optional().describe("200 by default") }),
    result: z.object({ tasks: z.array(Task), more: z.boolean() }),
  },
  "notify.test": {
    help: "Send a notice to every destination, once, and say how that went",
    scopes: ["admin"],
    params: Nothing,
    result: z.object({ destinations: z.array(z.object({ name: z.string(), problem: z.string().optional() })) }),
  },
  "retention.sweep": {
    help: "Remove the workspaces and logs that are past their limits",
    scopes: ["admin"],
    params: z.strictObject({
      dryRun: z.boolean().optional(),
      discard: z.array(TaskId).max(1000).optional().describe("Finished tasks whose files go too, saved or not"),
    }),
    result: z.object({
      removed: z.array(Workspace),
      kept: z.array(Workspace).describe("Past a limit, but the only copy of some work"),
      warm: Cleared.describe("Prepared workspaces that no task has started from lately"),
      mirrors: Cleared.describe("Bases and saved work that no task needs any more. A dry run gives no size"),
      transcripts: Cleared,
      events: Cleared,
      decisions: z.number().describe("The gate's old decisions, approvals and grants. A dry run does not count them"),
      runnerLogs: Cleared,
    }),
  },
  "inventory.get": {
    help: "Probe the daemon's machine for runtimes and capabilities",
    scopes: ["read"],
    params: Nothing,
    result: Inventory,
  },
  "metrics.get": {
    help: "Give metrics in the Prometheus text format",
    scopes: ["read"],
    params: Nothing,
    result: z.object({ text: z.string() }),
  },
} as const satisfies MethodGroup;
