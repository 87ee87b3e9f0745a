import { dirname } from "node:path";
import { LONGEST_TIMER_MS } from "../waiting.ts";
import { type AgentCommand, agentCommand, INERT_BUN } from "./agent-command.ts";
import type { Harness, HarnessContext, TurnEnd } from "./harness.ts";
import { JsonProcess } from "./json-process.ts";
import { PI_EXTENSION, piToolExtension } from "./pi-extension.ts";
import { textOf, toolStart } from "./tool-summary.ts";

type Content = Parameters<typeof textOf>[0];

type PiEvent =
  | { type: "response"; success: boolean; error?: string; data?: { disposition?: string } }
  | { type: "agent_start" | "agent_settled" }
  | { type: "message_end"; message: { role: string; content: Content; stopReason?: string; errorMessage?: string } }
  | { type: "tool_execution_start"; toolCallId: string; toolName: string; args: unknown }
  | {
      type: "tool_execution_end";
      toolCallId: string;
      isError: boolean;
      durationMs?: number;
      result?: { content: Content };
    };

const PI_API = {
  "openai-chat": "openai-completions",
  "openai-responses": "openai-responses",
  "anthropic-messages": "anthropic-messages",
};

/** Colibri does the retrying, and a call may wait at the meter for as long as the daemon is away. */
const SETTINGS = { retry: { enabled: false, provider: { timeoutMs: LONGEST_TIMER_MS } }, httpIdleTimeoutMs: 0 };

/** pi needs a newer Node than many machines have, so its script runs on the Bun that is inside Colibri. */
function onOwnBun({ box }: HarnessContext, { argv, readOnly }: AgentCommand): AgentCommand {
  if (!/\.m?js$/.test(argv[0] ?? "")) return { argv, readOnly };
  const preload = box.provide("control", "as-bun.mjs", "delete process.env.BUN_BE_BUN;\n");
  return {
    argv: ["/usr/bin/env", "BUN_BE_BUN=1", box.places.self, ...INERT_BUN, `--preload=${preload}`, ...argv],
    readOnly,
  };
}

function writeConfig({ attempt, box, meter }: HarnessContext): string {
  const { model, provider } = attempt.spec.agent;
  const api = PI_API[provider?.api ?? "openai-chat"];
  const baseUrl = api === "anthropic-messages" ? meter?.origin : `${meter?.origin}/v1`;
  const models = { providers: { colibri: { baseUrl, api, apiKey: meter?.key, models: [{ id: model }] } } };
  box.provide("scratch", "pi/settings.json", JSON.stringify(SETTINGS));
  return dirname(box.provide("scratch", "pi/models.json", JSON.stringify(models)));
}

/** pi in RPC mode. It exits 0 after a model error, so a turn is judged by its last assistant message. */
export const pi: Harness = {
  async open(context) {
    const { attempt, box, emit } = context;
    const { argv, readOnly } = onOwnBun(context, agentCommand(context, "pi"));
    const id = context.resume ?? attempt.id.replace(".", "-");
    const flags = [
      ...["--mode", "rpc", "--provider", "colibri", "--model", attempt.spec.agent.model ?? ""],
      ...["--no-extensions", "--no-approve", "--no-mcp"],
      ...["--extension", box.provide("control", "gate.mjs", PI_EXTENSION)],
      ...["--extension", box.provide("control", "tools.mjs", piToolExtension(context.mcpServers ?? []))],
      ...["--session-dir", `${box.places.home}/.pi-sessions`, "--session-id", id],
    ];
    const env = { PI_CODING_AGENT_DIR: writeConfig(context), PI_OFFLINE: "1" };

    let verdict: TurnEnd = { ok: true };
    let running = false;
    let unanswered = 0;
    let saved = context.resume !== undefined;

    const receive = (event: PiEvent): void => {
      switch (event.type) {
        case "response":
          unanswered--;
          running ||= event.data?.disposition === "started";
          if (!event.success) verdict = { ok: false, reason: "agent_error", detail: `pi refused: ${event.error}` };
          break;
        case "agent_start":
        case "agent_settled":
          running = event.type === "agent_start";
          break;
        case "message_end": {
          const { role, content, stopReason, errorMessage } = event.message;
          if (role !== "assistant") return;
          // pi writes its session file with the first reply, so there is nothing to resume before that.
          if (!saved) emit({ type: "conversation", id });
          saved = true;
          if (textOf(content) !== "") emit({ type: "message", text: textOf(content) });
          const detail = errorMessage ?? `The model stopped with reason ${stopReason}.`;
          verdict = stopReason === "stop" ? { ok: true } : { ok: false, reason: "model_error", detail };
          return;
        }
        case "tool_execution_start":
          emit(toolStart(event.toolCallId, event.toolName, event.args));
          return;
        case "tool_execution_end":
          emit({
            type: "tool_end",
            callId: event.toolCallId,
            failed: event.isError,
            ran: event.durationMs !== undefined || !event.isError,
            output: textOf(event.result?.content),
          });
          return;
        default:
          return;
      }
      if (!running && unanswered === 0) child.endTurn(verdict);
    };

    const child = new JsonProcess(context, [...argv, ...flags], { env, readOnly }, receive);
    const prompt = (message: string): void => {
      unanswered++;
      child.send({ type: "prompt", message, streamingBehavior: "steer" });
    };
    return {
      turn(message) {
        verdict = { ok: false, reason: "agent_error", detail: "pi ended its turn without asking the model." };
        prompt(message);
        return child.turnEnd();
      },
      steer: prompt,
      died: child.ended,
      close: () => child.close(),
    };
  },
};
