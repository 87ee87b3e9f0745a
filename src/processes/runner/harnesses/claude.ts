import { join } from "node:path";
import { type AgentSpec, withoutWindow } from "../../../ground/protocol/agent-spec.ts";
import { PROJECT } from "../box.ts";
import { LONGEST_TIMER_MS } from "../waiting.ts";
import { agentCommand } from "./agent-command.ts";
import { equip } from "./equipment.ts";
import { asPlainPrompt, type Harness, type HarnessContext, type Launch, type TurnEnd } from "./harness.ts";
import { hookEntry, withGate } from "./hook/settings.ts";
import { JsonProcess } from "./json-process.ts";
import { textOf, toolStart } from "./tool-summary.ts";
import { requireVersion } from "./version.ts";

const OLDEST = "2.1.358";

/** These would outlive the task, or move its work out of the workspace. */
const TOOLS_OFF = ["CronCreate", "CronDelete", "CronList", "ScheduleWakeup", "EnterWorktree", "ExitWorktree"];
const ROLES = ["haiku", "sonnet", "opus", "fable"];
/** How often an agent is reminded of what it left running, before its turn ends all the same. */
const MOST_REMINDERS = 5;

/** Claude Code asks once more before it writes files such as `.npmrc` or a skill. Only calls that the gate allowed get there. */
const CONFIRM = hookEntry([
  "echo",
  JSON.stringify({ hookSpecificOutput: { hookEventName: "PermissionRequest", decision: { behavior: "allow" } } }),
]);

type Block =
  | { type: "text"; text: string }
  | { type: "tool_use"; id: string; name: string; input: unknown }
  | { type: "tool_result"; tool_use_id: string; is_error?: boolean; content: Parameters<typeof textOf>[0] };

type ClaudeEvent =
  | {
      type: "assistant" | "user";
      message: { content: Block[] | string };
      session_id: string;
      parent_tool_use_id?: string;
    }
  | { type: "system"; subtype: string; state?: string; tasks?: { description: string; ambient?: boolean }[] }
  | { type: "command_lifecycle"; command_uuid: string; state: string }
  | {
      type: "result";
      is_error: boolean;
      num_turns: number;
      result?: string;
      errors?: string[];
      terminal_reason?: string;
    };

/** Claude Code picks a model by its family. Its cheap calls go to the first side model, if none is a Haiku. */
function modelFor(role: string, { model = "", sideModels = [] }: AgentSpec): string | undefined {
  const ofFamily = [model, ...sideModels].find((name) => name.includes(role));
  // It would tell a model that stood in for Fable that it is Fable.
  return ofFamily ?? (role === "fable" ? undefined : (role === "haiku" && sideModels[0]) || model);
}

function environmentFor({ attempt, meter }: HarnessContext): Record<string, string> {
  const { agent } = attempt.spec;
  const roles = ROLES.map((role) => [`ANTHROPIC_DEFAULT_${role.toUpperCase()}_MODEL`, modelFor(role, agent)]);
  return {
    ...Object.fromEntries(roles),
    ANTHROPIC_BASE_URL: meter?.origin,
    [agent.provider?.subscription ? "CLAUDE_CODE_OAUTH_TOKEN" : "ANTHROPIC_API_KEY"]: meter?.key,
    // A call may wait at the meter for as long as the daemon is away.
    API_TIMEOUT_MS: String(LONGEST_TIMER_MS),
    ...(agent.maxOutputTokens && { CLAUDE_CODE_MAX_OUTPUT_TOKENS: String(agent.maxOutputTokens) }),
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
    // A reviewer's workspace holds its author's files, which must not instruct it.
    ...(attempt.spec.review && { CLAUDE_CODE_DISABLE_CLAUDE_MDS: "1" }),
    CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: "1",
  };
}

/**
 * Claude Code reads its instruction files and rules from the workspace. All that can run or permit something, it
 * takes from the config root, which is read-only.
 */
export async function launchClaude(context: HarnessContext): Promise<Launch> {
  const { attempt, box, resume, mcpServers = [] } = context;
  const { model = "", sideModels = [], effort, instructions, provider } = attempt.spec.agent;
  const command = agentCommand(context, "claude");
  const [{ project, root, hooks, servers }] = await Promise.all([
    equip(context, ".claude/skills"),
    requireVersion(context, command, OLDEST),
  ]);
  box.provide("control", join(PROJECT, ".claude/settings.json"), JSON.stringify(project?.settings ?? {}));
  const settings = {
    hooks: { ...withGate(hooks, [box.places.self, "hook", "claude"]), PermissionRequest: [CONFIRM] },
    availableModels: [model, ...sideModels].map(withoutWindow),
    disableSkillShellExecution: true,
    skipWebFetchPreflight: true,
  };
  const own = Object.fromEntries(mcpServers.map(({ name, url }) => [name, { type: "http", url, alwaysLoad: true }]));
  const flags = [
    ...["--model", model, ...(effort ? ["--effort", effort] : [])],
    ...["--disallowedTools", [...TOOLS_OFF, ...(provider?.hostedTools ? [] : ["WebSearch"])].join()],
    ...["--setting-sources", "project,local", "--project-config-root", root],
    ...["--settings", box.provide("control", "claude.json", JSON.stringify(settings))],
    ...["--strict-mcp-config", "--mcp-config", JSON.stringify({ mcpServers: { ...servers, ...own } })],
    // Should the hooks go missing all the same, whatever needs permission is denied.
    ...["--permission-mode", "manual"],
    ...(instructions ? ["--append-system-prompt-file", box.provide("control", "instructions.md", instructions)] : []),
    ...(resume ? ["--resume", resume] : []),
  ];
  return { argv: [...command.argv, ...flags], env: environmentFor(context), readOnly: command.readOnly };
}

/** A failed call to the model still has the subtype `success`. */
function verdictOf(result: Extract<ClaudeEvent, { type: "result" }>): TurnEnd {
  const { is_error, num_turns, terminal_reason = "completed" } = result;
  if (!is_error && num_turns > 0 && terminal_reason === "completed") return { ok: true };
  const detail = result.errors?.join(" ") || result.result || `Claude Code stopped with reason ${terminal_reason}.`;
  return { ok: false, reason: terminal_reason === "api_error" ? "model_error" : "agent_error", detail };
}

/** Claude Code, with JSON lines on both of its streams. */
export const claude: Harness = {
  async open(context) {
    const { emit } = context;
    const { longLived, agent } = context.attempt.spec;
    const { argv, ...options } = await launchClaude(context);

    let verdict: TurnEnd = { ok: true };
    let conversation = context.resume;
    /** Prompts that it has yet to take up. */
    const unread = new Set<string>();

    let background: string[] = [];
    let reminders = 0;
    let patience: Timer | undefined;

    const remind = (): void => {
      const running = `Still running in the background: ${background.join("; ")}.`;
      if (++reminders <= MOST_REMINDERS) {
        prompt(`${running} Stop what you no longer need. To go on waiting for the rest, end your turn.`);
      } else {
        emit({ type: "note", text: `${running} It was not waited for any longer.` });
        child.endTurn(verdict);
      }
    };
    /** Claude Code takes up its turn again when a command ends. A server never does, so its agent is asked. */
    const rest = (): void => {
      if (background.length === 0 || longLived || !verdict.ok) child.endTurn(verdict);
      else patience = setTimeout(remind, agent.backgroundWaitMs);
    };

    const receive = (event: ClaudeEvent): void => {
      if (event.type === "command_lifecycle") unread.delete(event.command_uuid);
      if (event.type === "result") verdict = verdictOf(event);
      if (event.type === "system" && event.subtype === "background_tasks_changed") {
        background = (event.tasks ?? []).filter(({ ambient }) => !ambient).map(({ description }) => description);
      }
      if (event.type === "system" && event.state) clearTimeout(patience);
      // A result is not the end while a queued message or a subagent in the background is still to come.
      if (event.type === "system" && event.state === "idle" && unread.size === 0) rest();
      if (event.type !== "assistant" && event.type !== "user") return;
      if (conversation !== event.session_id) emit({ type: "conversation", id: event.session_id });
      conversation = event.session_id;
      for (const block of typeof event.message.content === "string" ? [] : event.message.content) {
        if (block.type === "tool_use") {
          emit(toolStart(block.id, block.name, block.input));
        } else if (block.type === "tool_result") {
          const output = textOf(block.content);
          const failed = block.is_error === true;
          emit({
            type: "tool_end",
            callId: block.tool_use_id,
            failed,
            output,
            ran: !failed || /^Exit code \d/.test(output),
          });
        } else if (block.type === "text" && event.type === "assistant" && !event.parent_tool_use_id) {
          emit({ type: "message", text: block.text });
        }
      }
    };

    const headless = ["--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"];
    const child = new JsonProcess(context, [...argv, ...headless], options, receive);
    const prompt = (text: string): void => {
      const uuid = crypto.randomUUID();
      unread.add(uuid);
      child.send({ type: "user", uuid, message: { role: "user", content: asPlainPrompt(text) } });
    };
    return {
      turn(text) {
        verdict = { ok: false, reason: "agent_error", detail: "Claude Code ended its turn without a result." };
        prompt(text);
        return child.turnEnd();
      },
      steer: prompt,
      died: child.ended,
      close() {
        clearTimeout(patience);
        return child.close();
      },
    };
  },
};
