import { z } from "zod";
import { HostPattern } from "../../config/sections/policy.ts";
import { Decision, Verdict } from "../effect.ts";
import { Done, filledText, Instant, Name, Nothing, TaskId, text } from "../fields.ts";
import type { MethodGroup } from "../method.ts";
import { Intake, Task } from "../task.ts";
import { PolicyFile } from "./policy.ts";

const Need = z.object({ key: z.string().describe("What a grant for it is stored under"), text: z.string() });
export type Need = z.infer<typeof Need>;

const Approval = z.object({
  id: z.string(),
  kind: z.enum(["call", "host", "prompt", "reply"]),
  state: z.enum(["open", "approved", "used", "denied", "expired"]),
  taskId: z.string().optional(),
  repo: z.string().optional(),
  asker: z.string(),
  tool: z.string(),
  summary: z.string().describe("The call or the prompt"),
  needs: z.array(Need).describe("The effects that policy wants a grant for"),
  rule: z.string(),
  reason: z.string(),
  caveat: z.string().optional().describe("What approving it cannot do, or does beyond the obvious"),
  openedAt: Instant,
  expiresAt: Instant,
  decidedBy: z.string().optional(),
  note: z.string().optional(),
});
export type Approval = z.infer<typeof Approval>;

const Grant = Need.extend({
  id: z.string(),
  taskId: z.string().optional(),
  repo: z.string().optional(),
  grantedBy: z.string(),
  grantedAt: Instant,
  expiresAt: Instant.optional().describe("A task's grant otherwise lasts until the task is done or cancelled"),
});
export type Grant = z.infer<typeof Grant>;

const JevAnswer = z.object({
  model: z.string(),
  requestId: z.string().optional(),
  probabilities: z.record(z.string(), z.record(z.string(), z.number())).describe("By question, then by option"),
});
export type JevAnswer = z.infer<typeof JevAnswer>;

const DecisionRecord = z.object({
  no: z.number(),
  at: Instant,
  taskId: z.string().optional(),
  asker: z.string(),
  tool: z.string(),
  summary: z.string(),
  decision: Decision,
  rule: z.string(),
  reason: z.string(),
  policyHash: z.string(),
  approvalId: z.string().optional(),
  jev: JevAnswer.optional(),
  shadow: z.boolean().optional().describe("What Jev would have done; it had no effect"),
});
export type DecisionRecord = z.infer<typeof DecisionRecord>;

const Push = z.object({ remote: z.string(), branch: z.string(), flags: z.array(z.string()) });
export type Push = z.infer<typeof Push>;

/** What an allowed call needs that its agent's sandbox does not have. */
const Opening = z.object({
  read: z.array(z.string()),
  write: z.array(z.string()),
  replace: z.array(z.string()).describe("Paths that are deleted or renamed, which takes their directory"),
  hosts: z.array(z.string()),
  push: Push.optional(),
});
export type Opening = z.infer<typeof Opening>;

const Performed = z.object({ exitCode: z.number(), output: z.string() });
export type Performed = z.infer<typeof Performed>;

const Ruling = z.object({
  allow: z.boolean(),
  rule: z.string(),
  reason: z.string().describe("For the agent: why not, and what to do instead"),
  approvalId: z.string().optional().describe("The approval that is still open"),
  opening: Opening.optional(),
  stopping: z.boolean().optional().describe("The attempt has been told to stop"),
  performed: Performed.optional().describe("The runner has carried the call out, so the agent must not"),
});
export type Ruling = z.infer<typeof Ruling>;

const ToolCall = {
  tool: Name,
  input: z.record(z.string(), z.unknown()),
  cwd: filledText(4096).optional().describe("Where it would run; the workspace by default"),
};

const Ask = z.strictObject({
  callId: text(1000).describe("The harness's id for the call"),
  ...ToolCall,
  waitMs: z.number().nonnegative().max(2e9).optional().describe("Deny after this long, and leave the approval open"),
  runner: z
    .strictObject({
      ask: z.int().positive().describe("A repeat of a number gets the same answer"),
      connection: z.boolean().describe("The proxy is asking about a host"),
      scene: z.strictObject({
        workspace: z.string(),
        temp: z.string(),
        hostPaths: z.record(z.string(), z.string()),
        project: z.string().optional(),
        seesHost: z.boolean().optional(),
        servers: z.array(z.string()).optional().describe("The trusted MCP servers that run in the sandbox"),
      }),
    })
    .optional()
    .describe("Added by the runner, and ignored from anyone else"),
});
export type Ask = z.infer<typeof Ask>;

export const RoutineRun = Intake.pick({ repo: true, key: true, priority: true, timeoutSeconds: true }).extend({
  name: Name,
  params: z.record(Name, text(1000)).optional(),
});
export type RoutineRun = z.infer<typeof RoutineRun>;

const Id = filledText(64).describe("An id, or a unique prefix of one");

/** What the runner is told of the gate's settings. */
export interface GateSpec {
  /** How long a call is held while the daemon is away. */
  outageMs: number;
  /** How long the first connection to a host is held for the operator. */
  hostWaitMs: number;
  /** What was approved for a routine. */
  opening?: Opening;
}

export interface GateEvents {
  "gate.decided": { decision: DecisionRecord };
  "approval.opened": { approval: Approval };
  "approval.closed": { approval: Approval };
  "grant.added": { grant: Grant };
  "grant.revoked": { grant: Grant; by: string };
}

/** This subject's part of `status`. */
export const gateStatus = {
  approvals: z.number().describe("How many are open"),
  jev: z.object({
    mode: z.enum(["off", "shadow", "enforce"]).describe("With `off`, System 0 decides alone"),
    model: z.string().optional(),
    problem: z.string().optional().describe("Why its last call failed"),
  }),
};

export const gateMethods = {
  "gate.ask": {
    help: "Ask whether a tool call may run. The reply waits while the operator is asked",
    scopes: ["agent", "runner"],
    params: Ask,
    result: Ruling,
  },
  "gate.settled": {
    help: "Reply when none of the task's calls is waiting for the operator",
    scopes: ["runner"],
    params: Nothing,
    result: Done,
  },
  "gate.push": {
    help: "Save the attempt's push bundle on the task's branch, and make the push that an answer allowed",
    scopes: ["runner"],
    params: z.strictObject({ ask: z.int().positive() }),
    result: Performed,
  },
  "gate.advise": {
    help: "Judge and record a call of an agent that someone runs by hand in their own checkout. It never waits",
    scopes: ["write"],
    params: z.strictObject({ ...ToolCall, workspace: filledText(4096).startsWith("/"), agent: Name.optional() }),
    result: Verdict,
  },
  "gate.replay": {
    help: "Judge recorded calls again, and list those on which policy would now differ. It changes nothing",
    scopes: ["read"],
    params: z.strictObject({
      files: z.array(PolicyFile).max(1000).optional().describe("In place of the operator's files that are in force"),
      allowHosts: z.array(HostPattern).max(1000).optional().describe("In addition to `allow_hosts`"),
      taskId: TaskId.optional(),
      limit: z.int().min(1).max(1_000_000).optional().describe("How many of the newest decisions; 10,000 by default"),
    }),
    result: z.object({
      policyHash: z.string(),
      replayed: z.number(),
      changed: z.number(),
      changes: z
        .array(z.object({ tool: z.string(), summary: z.string(), count: z.number(), before: Decision, after: Verdict }))
        .describe("The first 1,000 distinct calls"),
    }),
  },
  "decision.list": {
    help: "List the gate's decisions, newest first",
    scopes: ["read"],
    params: z.strictObject({
      taskId: TaskId.optional(),
      decision: Decision.optional(),
      limit: z.int().min(1).max(1000).optional(),
      cursor: z.string().regex(/^\d+$/).optional(),
    }),
    result: z.object({ decisions: z.array(DecisionRecord), next: z.string().optional() }),
  },
  "approval.list": {
    help: "List the approvals that are open, oldest first",
    scopes: ["read"],
    params: z.strictObject({ taskId: TaskId.optional() }),
    result: z.object({ approvals: z.array(Approval) }),
  },
  "approval.decide": {
    help: "Approve or deny an open approval. It covers the exact call, once, unless it is widened to a grant",
    scopes: ["approve"],
    params: z.strictObject({
      id: Id,
      decision: z.enum(["approve", "deny"]),
      reason: text(10_000).optional().describe("Passed on to the agent"),
      widen: z.enum(["task", "repo"]).optional().describe("Also grant its effects to the task, or to its repository"),
      forSeconds: z.number().positive().max(31_622_400).optional().describe("How long the grant lasts"),
    }),
    result: z.object({
      approval: Approval,
      grants: z.array(Grant),
      released: z.array(Approval).describe("Other approvals that the grants answered"),
    }),
  },
  "grant.list": {
    help: "List the grants in force",
    scopes: ["read"],
    params: Nothing,
    result: z.object({ grants: z.array(Grant) }),
  },
  "grant.revoke": {
    help: "End a grant",
    scopes: ["approve"],
    params: z.strictObject({ id: Id }),
    result: z.object({ grant: Grant }),
  },
  "routine.list": {
    help: "List the routines in the config",
    scopes: ["read"],
    params: Nothing,
    result: z.object({
      routines: z.array(
        z.object({
          name: z.string(),
          command: z.array(z.string()),
          description: z.string().optional(),
          params: z.record(z.string(), z.array(z.string())),
        }),
      ),
    }),
  },
  "routine.run": {
    help: "Submit a routine as a task. It runs with no model, once the gate has passed its command",
    scopes: ["write"],
    params: RoutineRun,
    result: z.object({ task: Task, warnings: z.array(z.string()).optional() }),
  },
} as const satisfies MethodGroup;
