import { lstatSync } from "node:fs";
import { join } from "node:path";
import { LONGEST_TIMER_MS } from "../waiting.ts";
import { agentCommand } from "./agent-command.ts";
import { asPlainPrompt, type Harness, type HarnessContext, type TurnEnd } from "./harness.ts";
import { hookEntry } from "./hook/settings.ts";
import { JsonProcess } from "./json-process.ts";
import { textOf, toolStart } from "./tool-summary.ts";
import { requireVersion } from "./version.ts";

const OLDEST = "2.1.358";

/** Left out are tools that run at the provider, outlive the turn, leave the workspace or load code of their own. */
const TOOLS = "Bash,Read,Edit,Write,NotebookEdit,Glob,Grep,WebFetch,Agent,TaskStop";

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
  | { type: "system"; subtype: string; state?: string }
  | { type: "command_lifecycle"; command_uuid: string; state: string }
  | {
      type: "result";
      is_error: boolean;
      num_turns: number;
      result?: string;
      errors?: string[];
      terminal_reason?: string;
    };

/** The repository's settings are not loaded, since they can switch hooks off, and its instructions go with them. */
function instructionFlags({ attempt, box }: HarnessContext): string[] {
  const isFile = (name: string): boolean =>
    !!lstatSync(join(attempt.task.workspace, name), { throwIfNoEntry: false })?.isFile();
  const found = ["CLAUDE.md", "AGENTS.md"].find(isFile);
  return found ? ["--append-system-prompt-file", join(box.places.workspace, found)] : [];
}

function flagsFor(context: HarnessContext): string[] {
  const { attempt, box, resume, mcpServers = [] } = context;
  const settings = {
    hooks: { PreToolUse: [hookEntry([box.places.self, "hook", "claude"])] },
    skipWebFetchPreflight: true,
  };
  const servers = mcpServers.map(({ name, url }) => [name, { type: "http", url }]);
  return [
    ...["--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"],
    ...["--model", attempt.spec.agent.model ?? "", "--tools", TOOLS, "--disable-slash-commands"],
    ...["--setting-sources", "", "--settings", box.provide("control", "claude.json", JSON.stringify(settings))],
    ...["--strict-mcp-config", "--mcp-config", JSON.stringify({ mcpServers: Object.fromEntries(servers) })],
    // Should the hook go missing all the same, whatever needs permission is denied.
    ...["--permission-mode", "dontAsk"],
    ...instructionFlags(context),
    ...(resume ? ["--resume", resume] : []),
  ];
}

function environmentFor({ attempt, meter }: HarnessContext): Record<string, string> {
  const { model = "", provider } = attempt.spec.agent;
  const roles = ["HAIKU", "SONNET", "OPUS", "FABLE"].map((role) => [`ANTHROPIC_DEFAULT_${role}_MODEL`, model]);
  return {
    ...Object.fromEntries(roles),
    CLAUDE_CODE_SUBAGENT_MODEL: model,
    ANTHROPIC_BASE_URL: meter?.origin,
    [provider?.subscription ? "CLAUDE_CODE_OAUTH_TOKEN" : "ANTHROPIC_API_KEY"]: meter?.key,
    // A call may wait at the meter for as long as the daemon is away.
    API_TIMEOUT_MS: String(LONGEST_TIMER_MS),
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
    CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: "1",
  };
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
    const command = agentCommand(context, "claude");
    await requireVersion(context, command, OLDEST);

    let verdict: TurnEnd = { ok: true };
    let conversation = context.resume;
    /** Prompts that it has yet to take up. */
    const unread = new Set<string>();

    const receive = (event: ClaudeEvent): void => {
      if (event.type === "command_lifecycle") unread.delete(event.command_uuid);
      if (event.type === "result") verdict = verdictOf(event);
      // A result is not the end while a queued message or a subagent in the background is still to come.
      if (event.type === "system" && event.state === "idle" && unread.size === 0) child.endTurn(verdict);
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

    const options = { env: environmentFor(context), readOnly: command.readOnly };
    const child = new JsonProcess(context, [...command.argv, ...flagsFor(context)], options, receive);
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
      close: () => child.close(),
    };
  },
};
