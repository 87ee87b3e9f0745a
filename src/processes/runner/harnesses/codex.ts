import { mkdirSync, mkdtempSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { agentCommand } from "./agent-command.ts";
import type { Harness, HarnessContext, HarnessEvent, TurnEnd } from "./harness.ts";
import { hookEntry } from "./hook/settings.ts";
import { JsonProcess } from "./json-process.ts";
import { textOf, toolStart } from "./tool-summary.ts";
import { requireVersion } from "./version.ts";

const OLDEST = "0.177.4";
const SESSIONS = ".codex-sessions";

/** These act without the hook, reach the provider by other routes, or let text be typed into a running shell. */
const FEATURES_OFF = [
  "apps",
  "plugins",
  "goals",
  "image_generation",
  "browser_use",
  "computer_use",
  "unified_exec_tty",
];

type Item = { id: string; status?: string } & (
  | { type: "agent_message"; text: string }
  | { type: "command_execution"; command: string; aggregated_output: string; exit_code: number | null }
  | { type: "file_change"; changes: { path: string }[] }
  | {
      type: "mcp_tool_call";
      server: string;
      tool: string;
      arguments: unknown;
      result?: { content: [] };
      error?: { message: string };
    }
  | { type: "web_search"; query: string }
);

type CodexEvent =
  | { type: "thread.started"; thread_id: string }
  | { type: "item.started" | "item.completed"; item: Item }
  | { type: "turn.completed" }
  | { type: "turn.failed"; error: { message: string } };

function toml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(toml)}]`;
  if (typeof value !== "object" || !value) return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, member]) => `${toml(key)}=${toml(member)}`)}}`;
}

/**
 * Every setting is an argument, where nothing in the sandbox can change it. The project is never trusted, so it brings
 * no settings or hooks of its own. To mark it `untrusted` outright would lose its AGENTS.md too.
 */
function flagsFor({ attempt, box, meter, mcpServers = [] }: HarnessContext): string[] {
  const servers = mcpServers.map(({ name, url }) => [name, { url, default_tools_approval_mode: "approve" }]);
  const settings = {
    model_provider: "colibri",
    model_providers: {
      colibri: {
        name: "Colibri",
        base_url: `${meter?.origin}/v1`,
        wire_api: "responses",
        env_key: "COLIBRI_METER_KEY",
      },
    },
    hooks: { PreToolUse: [hookEntry([box.places.self, "hook", "codex"])] },
    features: { hooks: true, ...Object.fromEntries(FEATURES_OFF.map((feature) => [feature, false])) },
    mcp_servers: Object.fromEntries(servers),
    // A subagent's tool calls do not show among the events, so they could not be checked against the gate's verdicts.
    agents: { enabled: false },
    web_search: "disabled",
    approval_policy: "never",
    allow_login_shell: false,
    analytics: { enabled: false },
    check_for_update_on_startup: false,
  };
  return [
    ...["exec", "--json", "--skip-git-repo-check", "--model", attempt.spec.agent.model ?? ""],
    // It is in Colibri's sandbox already, and would skip a hook that nobody has reviewed in its own UI.
    ...["--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust", "--ignore-user-config", "--ignore-rules"],
    ...Object.entries(settings).flatMap(([key, value]) => ["--config", `${key}=${toml(value)}`]),
  ];
}

/** Codex would run hooks that an earlier turn left in its home, so each turn gets a new one that shares only sessions. */
function freshHome({ attempt, box }: HarnessContext): string {
  const home = mkdtempSync(join(attempt.directory.scratch, "codex-"));
  mkdirSync(join(attempt.task.home, SESSIONS), { recursive: true });
  symlinkSync(join(box.places.home, SESSIONS), join(home, "sessions"));
  return join(box.places.scratch, basename(home));
}

function useOf(item: Item): { tool: string; input: unknown; output?: string; ran?: boolean } | undefined {
  switch (item.type) {
    case "command_execution":
      return {
        tool: "bash",
        input: { command: item.command },
        output: item.aggregated_output,
        ran: item.exit_code !== null,
      };
    case "file_change":
      return { tool: "apply_patch", input: { path: item.changes.map(({ path }) => path).join(", "), id: item.id } };
    case "mcp_tool_call": {
      const output = item.error?.message ?? textOf(item.result?.content);
      return { tool: `mcp__${item.server}__${item.tool}`, input: item.arguments, output };
    }
    case "web_search":
      return { tool: "web_search", input: { query: item.query } };
    default:
      return undefined;
  }
}

/** Item ids start again in each process, so `turn` sets them apart. */
function eventsOf(item: Item, completed: boolean, turn: string, started: Set<string>): HarnessEvent[] {
  if (item.type === "agent_message") return completed ? [{ type: "message", text: item.text }] : [];
  const use = useOf(item);
  if (!use) return [];
  const callId = `${turn}-${item.id}`;
  const { tool, input, output = "", ran } = use;
  const start = started.has(callId) ? [] : [toolStart(callId, tool, input)];
  started.add(callId);
  const failed = (item.status ?? "completed") !== "completed";
  return completed ? [...start, { type: "tool_end", callId, failed, output, ran }] : start;
}

/** `codex exec`, which is one process a turn. Its items of type `error` are only warnings. */
export const codex: Harness = {
  asks: "by-count",

  async open(context) {
    const { meter, emit } = context;
    const command = agentCommand(context, "codex");
    await requireVersion(context, command, OLDEST);
    let thread = context.resume;

    return {
      async turn(prompt) {
        const home = freshHome(context);
        const started = new Set<string>();
        let verdict: TurnEnd | undefined;
        let fresh: string | undefined;
        const receive = (event: CodexEvent): void => {
          if (event.type === "thread.started") {
            if (event.thread_id !== thread) fresh = event.thread_id;
          } else if (event.type === "turn.completed") {
            verdict = { ok: true };
          } else if (event.type === "turn.failed") {
            verdict = { ok: false, reason: "model_error", detail: event.error.message };
          } else if (event.type === "item.started" || event.type === "item.completed") {
            const events = eventsOf(event.item, event.type === "item.completed", basename(home), started);
            // A thread that is stopped before its first reply may not have been saved.
            if (fresh && events.length > 0) {
              emit({ type: "conversation", id: fresh });
              [thread, fresh] = [fresh, undefined];
            }
            events.forEach(emit);
          }
        };
        const argv = [...command.argv, ...flagsFor(context), ...(thread ? ["resume", thread] : []), "-"];
        const env = { CODEX_HOME: home, COLIBRI_METER_KEY: meter?.key ?? "" };
        const child = new JsonProcess(context, argv, { env, readOnly: command.readOnly }, receive);
        child.sendAll(prompt);
        const exit = await child.ended;
        return verdict ?? exit;
      },
      async close() {},
    };
  },
};
