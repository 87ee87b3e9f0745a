import type { Calls } from "../../ground/client/client.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import { methods } from "../../ground/protocol/methods.ts";
import { Intake, NewTask } from "../../ground/protocol/task.ts";
import { SHARED_TOOLS } from "../../ground/protocol/tools.ts";
import { checkoutOf, EditorContext, withContext } from "./editor-context.ts";
import type { Guards } from "./guards.ts";
import { TaskRow } from "./read-tools.ts";
import { type BridgeTool, paramsOf, tool } from "./tool.ts";

const output = methods["task.intake"].result.extend({ task: TaskRow });

// Inputs are made with `pick`, so that a param which a method gains later does not reach a model unseen.
const Work = Intake.pick({
  title: true,
  description: true,
  capabilities: true,
  priority: true,
  agent: true,
  candidates: true,
  bestOf: true,
  reviewer: true,
  base: true,
}).extend({
  repo: Intake.shape.repo.describe("An absolute path or a configured name; by default the editor's checkout"),
});
const SEEN = { revision: true, status: true } as const;
const Placement = NewTask.pick({ key: true, dependsOn: true }).extend({ context: EditorContext.optional() });

/** The built-in test agent takes shell commands for its prompt, so only an agent from the config may be named. */
async function requireConfigured(
  daemon: Calls,
  task: Pick<Intake, "agent" | "candidates" | "reviewer">,
): Promise<void> {
  const named = [task.agent ?? [], task.reviewer ?? [], task.candidates ?? []].flat();
  if (named.length === 0) return;
  const names = (await daemon.call("status")).agents.map(({ name }) => name);
  const agent = named.find((name) => !names.includes(name));
  if (agent === undefined) return;
  throw new ColibriError("NOT_FOUND", `${agent} is not a configured agent. They are: ${names.join(", ") || "none"}.`);
}

const WRITE_TOOLS: Record<string, BridgeTool> = {
  colibri_create_task: tool(
    { method: "task.create", does: "adds" },
    {
      input: NewTask.extend(Placement.shape),
      output,
      params: ({ context, ...task }) => ({ ...task, description: withContext(task.description, context, undefined) }),
    },
  ),
  colibri_intake_task: tool(
    { method: "task.intake", does: "starts" },
    {
      description: "Submit a task for an agent to do in its own clone of the last commit. The result is a branch",
      input: Work.extend(Placement.shape),
      output,
      async params({ context, ...task }, _guards, daemon) {
        await requireConfigured(daemon, task);
        const checkout = await checkoutOf(context);
        return { ...task, repo: task.repo ?? checkout, description: withContext(task.description, context, checkout) };
      },
    },
  ),
  colibri_reply_task: tool(
    { method: "task.reply", does: "starts" },
    { input: paramsOf("task.reply").pick({ id: true, text: true, comments: true, ...SEEN }), output },
  ),
  colibri_review_task: tool(
    { method: "task.review", does: "starts" },
    {
      input: paramsOf("task.review").pick({ id: true, reviewer: true, ...SEEN }),
      output,
      async params(asked, _guards, daemon) {
        await requireConfigured(daemon, asked);
        return asked;
      },
    },
  ),
  colibri_choose_candidate: tool(
    // A choice that has yet to be reviewed, or that conflicts with its base, sets an agent going.
    { method: "task.choose", does: "anything" },
    {
      description:
        "Make a candidate's work the task's newest revision, in place of an earlier choice that was not the operator's. Only the operator can then land it",
      input: paramsOf("task.choose").pick({ id: true, candidate: true, candidateRevision: true, ...SEEN }),
      output,
    },
  ),
  colibri_reject_task: tool(
    { method: "task.reject", does: "sets" },
    { input: paramsOf("task.reject").pick({ id: true, reason: true, undo: true, ...SEEN }), output },
  ),
  colibri_cancel_task: tool(
    { method: "task.cancel", does: "sets" },
    { input: paramsOf("task.cancel").pick({ id: true, ...SEEN }), output },
  ),
  colibri_set_cost_mode: tool(
    { method: "cost.setMode", does: "sets" },
    { description: "Choose the models that new attempts use. No budget changes" },
  ),
  colibri_schedule_job: tool(
    { method: "schedule.create", does: "starts" },
    {
      description: "Submit a task by cron, at an interval or once",
      input: paramsOf("schedule.create")
        .pick({ name: true, cron: true, every: true, at: true, timezone: true, missed: true, overlap: true })
        .extend({ task: Work }),
      async params({ task, ...when }, _guards, daemon) {
        await requireConfigured(daemon, task);
        return { ...when, task: { ...task, repo: task.repo ?? (await checkoutOf(undefined)) } };
      },
    },
  ),
  colibri_run_schedule: tool(
    { method: "schedule.run", does: "starts" },
    { input: paramsOf("schedule.run").pick({ name: true }), output },
  ),
  colibri_remember: tool(SHARED_TOOLS.colibri_remember),
  colibri_forget: tool(SHARED_TOOLS.colibri_forget),
  colibri_improve: tool(SHARED_TOOLS.colibri_improve),
};

const withAllowlist = <Input>(input: Input, { allowlist }: Guards): Input & { allowedPrograms: string[] } => ({
  ...input,
  allowedPrograms: allowlist,
});

const SPAWN_TOOLS: Record<string, BridgeTool> = {
  colibri_spawn_agent: tool(
    { method: "agent.spawn", does: "starts" },
    {
      description: "Start a configured agent that stays up between messages, until it is stopped",
      input: paramsOf("agent.spawn").pick({
        agent: true,
        title: true,
        prompt: true,
        repo: true,
        provider: true,
        model: true,
      }),
      output,
      params: withAllowlist,
    },
  ),
  colibri_stop_agent: tool(
    { method: "agent.stop", does: "sets" },
    { input: paramsOf("agent.stop").pick({ id: true }), output, params: withAllowlist },
  ),
};

export function guardedTools({ write, spawn, externalCall }: Guards): Record<string, BridgeTool> {
  return {
    ...(write && WRITE_TOOLS),
    ...(spawn && SPAWN_TOOLS),
    ...(write && externalCall && { colibri_external_mcp_call_tool: tool(SHARED_TOOLS.colibri_external_mcp_call_tool) }),
  };
}
