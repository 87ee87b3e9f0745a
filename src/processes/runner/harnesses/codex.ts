import { mkdirSync, mkdtempSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import type { Fields } from "../../../ground/project/project.ts";
import { agentCommand } from "./agent-command.ts";
import { type Equipment, equip } from "./equipment.ts";
import type { Harness, HarnessContext, HarnessEvent, Launch, TurnEnd } from "./harness.ts";
import { withGate } from "./hook/settings.ts";
import { JsonProcess } from "./json-process.ts";
import { textOf, toolStart } from "./tool-summary.ts";
import { requireVersion } from "./version.ts";

const OLDEST = "0.177.4";
const SESSIONS = ".codex-sessions";
const HEADLESS = ["exec", "--json", "--skip-git-repo-check", "--ignore-user-config", "--ignore-rules"];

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
  return `{${assignments(value)}}`;
}

const assignments = (table: object, word: (key: string) => string = toml): string[] =>
  Object.entries(table).flatMap(([key, value]) => (value === undefined ? [] : `${word(key)}=${toml(value)}`));

/** The repository's subagents, each from a read-only file. One that names a model the agent may not use gets the agent's. */
function rolesFor({ attempt, box }: HarnessContext, roles: Fields[]): Fields {
  const { sideModels = [] } = attempt.spec.agent;
  const entries = roles.map(({ name, description, nickname_candidates, model, ...rest }, index) => {
    const layer = assignments({ ...rest, model: sideModels.find((side) => side === model) }).join("\n");
    return [
      name,
      { description, nickname_candidates, config_file: box.provide("control", `roles/${index}.toml`, layer) },
    ];
  });
  return Object.fromEntries(entries);
}

/**
 * Every setting is an argument, where nothing in the sandbox can change it. Codex is never told to trust the project, so
 * it reads only instructions and skills there. To mark the project `untrusted` outright would lose those too.
 */
function flagsFor(context: HarnessContext, { project, hooks, servers }: Equipment): string[] {
  const { attempt, box, meter, mcpServers = [] } = context;
  const { model = "", effort, contextWindow, instructions, provider } = attempt.spec.agent;
  const { roles = [], ...own } = project?.settings ?? {};
  // Codex gives a server few variables, and those of the sandbox lead to its proxy and its toolchains.
  const theirs = Object.entries(servers).map(([name, server]) => {
    const env_vars = server.command ? [...Object.keys(box.env), ...[server.env_vars ?? []].flat()] : undefined;
    return [name, { ...server, env_vars }] as const;
  });
  const all = [...theirs, ...mcpServers.map(({ name, url }) => [name, { url }] as const)];
  const settings = {
    ...own,
    // A reviewer's workspace holds its author's files, which must not instruct it.
    ...(attempt.spec.review && { project_doc_max_bytes: 0, skills: { include_instructions: false } }),
    model_reasoning_effort: effort ?? own.model_reasoning_effort,
    model_context_window: contextWindow,
    developer_instructions: [own.developer_instructions, instructions].filter(Boolean).join("\n\n") || undefined,
    model_provider: "colibri",
    model_providers: {
      colibri: {
        name: "Colibri",
        base_url: `${meter?.origin}/v1`,
        wire_api: "responses",
        env_key: "COLIBRI_METER_KEY",
      },
    },
    hooks: withGate(hooks, [box.places.self, "hook", "codex"]),
    features: { hooks: true, ...Object.fromEntries(FEATURES_OFF.map((feature) => [feature, false])) },
    mcp_servers: Object.fromEntries(
      all.map(([name, server]) => [name, { ...server, default_tools_approval_mode: "approve" }]),
    ),
    agents: rolesFor(context, roles as Fields[]),
    web_search: provider?.hostedTools ? undefined : "disabled",
    approval_policy: "never",
    allow_login_shell: false,
    analytics: { enabled: false },
    check_for_update_on_startup: false,
  };
  return [
    ...["--model", model],
    // It is in Colibri's sandbox already, and would skip a hook that nobody has reviewed in its own UI.
    ...["--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust"],
    ...assignments(settings, String).flatMap((setting) => ["--config", setting]),
  ];
}

/** Codex would run hooks that an earlier turn left in its home, so each turn gets a new one that shares only sessions. */
function freshHome({ attempt, box }: HarnessContext, skills: string[]): string {
  const home = mkdtempSync(join(attempt.directory.scratch, "codex-"));
  mkdirSync(join(attempt.task.home, SESSIONS), { recursive: true });
  symlinkSync(join(box.places.home, SESSIONS), join(home, "sessions"));
  mkdirSync(join(home, "skills"));
  for (const skill of skills) symlinkSync(skill, join(home, "skills", basename(skill)));
  return join(box.places.scratch, basename(home));
}

/** Gives a new launch for each process. `mode` is the subcommand and its flags, and nothing for the interactive one. */
export async function launchCodex(context: HarnessContext): Promise<(mode: string[]) => Launch> {
  const { argv, readOnly } = agentCommand(context, "codex");
  const [equipment] = await Promise.all([equip(context), requireVersion(context, { argv, readOnly }, OLDEST)]);
  const flags = flagsFor(context, equipment);
  return (mode) => {
    const env = { CODEX_HOME: freshHome(context, equipment.skills), COLIBRI_METER_KEY: context.meter?.key ?? "" };
    return { argv: [...argv, ...mode, ...flags], env, readOnly };
  };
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
    const { emit } = context;
    const launch = await launchCodex(context);
    let thread = context.resume;

    return {
      async turn(prompt) {
        const { argv, ...options } = launch(HEADLESS);
        const turn = basename(options.env.CODEX_HOME ?? "");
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
            const events = eventsOf(event.item, event.type === "item.completed", turn, started);
            // A thread that is stopped before its first reply may not have been saved.
            if (fresh && events.length > 0) {
              emit({ type: "conversation", id: fresh });
              [thread, fresh] = [fresh, undefined];
            }
            events.forEach(emit);
          }
        };
        const resuming = thread ? ["resume", thread] : [];
        const child = new JsonProcess(context, [...argv, ...resuming, "-"], options, receive);
        child.sendAll(prompt);
        const exit = await child.ended;
        return verdict ?? exit;
      },
      async close() {},
    };
  },
};
