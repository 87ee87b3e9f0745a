import { z } from "zod";
import type { TranscriptEntry } from "../../ground/protocol/attempt-event.ts";
import { clipEnd, clipStart } from "../../ground/protocol/clip.ts";
import { Comparison } from "../../ground/protocol/methods/candidates.ts";
import type { Approval } from "../../ground/protocol/methods/gate.ts";
import { Report, ReportItem } from "../../ground/protocol/methods/operations.ts";
import { Schedule } from "../../ground/protocol/methods/schedules.ts";
import { methods } from "../../ground/protocol/methods.ts";
import { Pane } from "../../ground/protocol/pane.ts";
import { Revision } from "../../ground/protocol/revision.ts";
import { Changes, Task } from "../../ground/protocol/task.ts";
import { SHARED_TOOLS } from "../../ground/protocol/tools.ts";
import { type BridgeTool, Cursor, Limit, Next, pagedTool, pageOf, paramsOf, tool } from "./tool.ts";

const TEXT_LENGTH = 4000;
const LINE_LENGTH = 500;
const MOST_MARKS = 100;
const DIFF_PAGE_LENGTH = 20_000;

/** What a model needs of a task in a list. */
export const TaskRow = Task.pick({
  id: true,
  title: true,
  status: true,
  reason: true,
  detail: true,
  result: true,
  agent: true,
  attempts: true,
  costUsd: true,
  repo: true,
  branch: true,
  ready: true,
  notReady: true,
  closing: true,
  escalations: true,
  choice: true,
}).extend({
  revision: Revision.pick({
    number: true,
    outcome: true,
    summary: true,
    grade: true,
    evidence: true,
    lines: true,
    review: true,
  }).optional(),
});

const Counts = Changes.omit({ paths: true }).optional();
const Items = z.array(ReportItem.extend({ task: TaskRow.extend({ changes: Counts }) }));
const ApprovalRow = methods["approval.list"].result.shape.approvals.element;

function lineOf({ event }: TranscriptEntry): string[] {
  if (event.type === "usage" || event.type === "conversation" || event.type === "based") return [];
  const { type, callId: _, digest: __, ...rest } = { callId: "", digest: "", ...event };
  return [`${type} ${clipEnd(JSON.stringify(rest), type === "message" ? TEXT_LENGTH : LINE_LENGTH)}`];
}

export const READ_TOOLS: Record<string, BridgeTool> = {
  colibri_status: tool({ method: "status", does: "reads" }),
  colibri_snapshot: pagedTool("snapshot", "panes", Pane.omit({ harness: true, startedAt: true })),
  colibri_list_tasks: tool(
    { method: "task.list", does: "reads" },
    {
      input: paramsOf("task.list").extend({ limit: Limit, cursor: Cursor }),
      output: z.object({ tasks: z.array(TaskRow), next: Next }),
    },
  ),
  colibri_get_task: tool(
    { method: "task.get", does: "reads" },
    {
      result: ({ task }) => ({
        task: {
          ...task,
          marks: task.marks && { ...task.marks, marks: task.marks.marks.slice(0, MOST_MARKS) },
          description: clipEnd(task.description, TEXT_LENGTH),
          check: task.check && { ...task.check, output: clipStart(task.check.output, TEXT_LENGTH) },
        },
      }),
    },
  ),
  colibri_task_log: tool(
    { method: "task.log", does: "reads" },
    {
      description: "Read the end of a task's transcript, with long entries cut short",
      input: paramsOf("task.get").extend({ last: Limit.describe("How many entries") }),
      output: z.object({ task: TaskRow, lines: z.array(z.string()) }),
      result: ({ task, entries }) => ({ task, lines: entries.flatMap(lineOf) }),
    },
  ),
  colibri_task_diff: tool(
    { method: "task.diff", does: "reads" },
    {
      input: paramsOf("task.diff").omit({ raw: true }).extend({ cursor: Cursor }),
      output: methods["task.diff"].result.extend({ next: Next }),
      params: ({ id, stat, revision, since }) => ({ id, stat, revision, since }),
      result({ diff, truncated, marks }, { cursor }) {
        const { page, next } = pageOf(diff, { cursor, limit: DIFF_PAGE_LENGTH });
        return {
          diff: page,
          truncated,
          next,
          marks: cursor ? undefined : marks && { ...marks, marks: marks.marks.slice(0, MOST_MARKS) },
        };
      },
    },
  ),
  colibri_compare_candidates: tool(
    { method: "task.compare", does: "reads" },
    {
      output: Comparison.pick({ runs: true }).extend({
        task: TaskRow,
        candidates: z
          .array(TaskRow.extend({ changes: Counts, codeLines: Comparison.shape.candidates.element.shape.codeLines }))
          .describe("Best first once compared. Each id works wherever a task's is read"),
      }),
    },
  ),
  colibri_scoreboard: tool({ method: "scoreboard.get", does: "reads" }),
  colibri_agent_state: tool(
    { method: "session.get", does: "reads" },
    {
      description: "Show the state of the agent on one task: idle, working, blocked, done or error",
      output: z.object({ pane: Pane }),
      result: ({ session }) => session,
    },
  ),
  colibri_session_summary: tool(
    { method: "session.get", does: "reads" },
    {
      result: ({ session }) => ({
        session: {
          ...session,
          prompt: clipEnd(session.prompt, TEXT_LENGTH),
          lastMessage: session.lastMessage && clipEnd(session.lastMessage, TEXT_LENGTH),
        },
      }),
    },
  ),
  colibri_report: tool(
    { method: "report.get", does: "reads" },
    {
      input: paramsOf("report.get").extend({ limit: Limit.describe("For each status, newest first") }),
      output: Report.extend({ needsYou: Items, ready: Items, failed: Items, finished: Items, waiting: Items }),
    },
  ),
  colibri_cost: tool(
    { method: "cost.report", does: "reads" },
    { input: paramsOf("cost.report").extend({ limit: Limit }) },
  ),
  colibri_list_approvals: pagedTool("approval.list", "approvals", ApprovalRow, (approval: Approval) => ({
    ...approval,
    summary: clipEnd(approval.summary, TEXT_LENGTH),
  })),
  colibri_list_schedules: pagedTool(
    "schedule.list",
    "schedules",
    Schedule.pick({ name: true, timing: true, paused: true, nextAt: true, last: true }).extend({ job: z.string() }),
    ({ job, ...schedule }: Schedule) => ({ ...schedule, job: "task" in job ? job.task.title : job.routine.name }),
  ),
  colibri_startup_checks: tool({ method: "system.check", does: "reads" }),
  colibri_search_skills: tool(SHARED_TOOLS.colibri_search_skills),
  colibri_read_skill: tool(SHARED_TOOLS.colibri_read_skill),
  colibri_recall: tool(SHARED_TOOLS.colibri_recall),
  colibri_external_mcp_servers: tool(SHARED_TOOLS.colibri_external_mcp_servers),
  colibri_external_mcp_list_tools: tool(SHARED_TOOLS.colibri_external_mcp_list_tools),
};
