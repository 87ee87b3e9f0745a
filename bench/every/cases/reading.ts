import type { Case, Scene } from "../scene.ts";

// What changes nothing, and needs no set-up.

const METHODS: Record<string, object> = {
  status: {},
  ping: {},
  snapshot: {},
  "system.check": {},
  "task.list": {},
  "task.list of the failed": { status: "failed" },
  "task.list of the queued": { status: "queued" },
  "task.list of the waiting": { status: "waiting" },
  "task.search": { query: "invoice" },
  "task.search that finds nothing": { query: "no such words" },
  "task.keyed": { prefix: "github:" },
  "cost.report": {},
  "cost.report by task": { by: "task" },
  "cost.report by task for a year": { by: "task", days: 365 },
  "cost.report by model for a year": { by: "model", days: 365 },
  "cost.report by task for a night": { by: "task", since: "15h" },
  "task.open": {},
  "plan.read": { text: "- [ ] Fix the total\n- [ ] Add the tax", settings: { repo: "shop" } },
  "report.clear": { until: 0 },
  "scoreboard.get": {},
  "scoreboard.get for 30 days": { since: "30d" },
  "policy.get": {},
  "gate.replay": {},
  "decision.list": {},
  "decision.list of the blocked": { decision: "block" },
  "approval.list": {},
  "grant.list": {},
  "routine.list": {},
  "schedule.list": {},
  "schedule.get": { name: "nightly" },
  "schedule.preview": { cron: "0 3 * * *", timezone: "Europe/Paris", count: 10 },
  "report.get": {},
  "report.get for a year": { since: "365d" },
  "staging.list": {},
  "staging.overview": {},
  "pull.list": {},
  "inventory.get": {},
  "metrics.get": {},
  "memory.list": {},
  "memory.recall": { query: "why did the invoice total fail" },
  "memory.recall of one word": { query: "module17" },
  "memory.settle": {},
  "skill.list": {},
  "skill.search": { query: "approve a call" },
  "skill.get": { name: "colibri-stuck-task" },
  "token.list": {},
  "node.pending": {},
  "external.servers": {},
  "retention.sweep as a dry run": { dryRun: true },
};

const COMMANDS = [
  ...["--help", "status", "snapshot", "report", "metrics", "inventory", "doctor", "gc --dry-run", "call status"],
  "pulls",
  ...[
    "list-tasks",
    "list-tasks --status failed",
    "list-tasks --search invoice",
    "cost",
    "cost --by task",
    "scoreboard",
  ],
  ...["approvals", "grants list", "decisions", "gate policy", "gate replay", "gate check ls"],
  ...["schedule list", "schedule show nightly", "schedule preview @daily", "memory list", "memory recall invoice"],
  ...["skills list", "skills search stuck", "skills show colibri-stuck-task", "external-mcp list"],
  ...["gateway token list", "nodes pending", "completion bash", "jail-program colibri"],
];

const TOOLS: Record<string, object> = {
  ...{ status: {}, snapshot: {}, list_tasks: {}, report: {}, cost: {}, list_approvals: {}, list_schedules: {} },
  ...{ startup_checks: {}, external_mcp_servers: {}, scoreboard: {} },
  search_skills: { query: "stuck" },
  read_skill: { name: "colibri-stuck-task" },
  recall: { query: "why did the invoice total fail" },
};

const each = (prefix: string, names: string[], play: (on: Scene, name: string) => Promise<unknown>) =>
  Object.fromEntries(names.map((name) => [prefix + name, (on: Scene) => play(on, name)]));

export const readingCases: Record<string, Case> = {
  ...each("", Object.keys(METHODS), (on, name) => on.call(name, METHODS[name])),
  ...each("colibri ", COMMANDS, (on, line) => on.cli(line)),
  ...each("MCP ", Object.keys(TOOLS), (on, name) => on.tool(name, TOOLS[name])),
  ...each("", ["task.get", "task.wait", "task.log", "task.diff", "task.files", "session.get"], (on, name) =>
    on.call(name, { id: on.id }),
  ),
  ...each("colibri ", ["show", "wait", "logs", "diff", "session", "decisions --task"], (on, line) =>
    on.cli(line, on.id),
  ),
  ...each("MCP ", ["get_task", "task_log", "task_diff", "agent_state", "session_summary"], (on, name) =>
    on.tool(name, { id: on.id }),
  ),
};
