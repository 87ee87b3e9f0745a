import { dirname, join } from "node:path";
import { LONGEST_TIMER_MS } from "../waiting.ts";
import { type AgentCommand, agentCommand, INERT_BUN } from "./agent-command.ts";
import { type Equipment, equip } from "./equipment.ts";
import { type Harness, type HarnessContext, type Launch, type TurnEnd, whyStopped } from "./harness.ts";
import { JsonProcess } from "./json-process.ts";
import { PI_EXTENSION, piToolExtension } from "./pi-extension.ts";
import { piCompaction, piModels } from "./pi-models.ts";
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

const PROJECT_TEXT = [
  [".pi/skills", "--skill"],
  [".agents/skills", "--skill"],
  [".pi/prompts", "--prompt-template"],
  [".pi/SYSTEM.md", "--system-prompt"],
  [".pi/APPEND_SYSTEM.md", "--append-system-prompt"],
] as const;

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

/** The paths at which pi would find something in a project that it trusted. All of it is text for the model. */
async function textFlags({ attempt, box }: HarnessContext, { project, skills }: Equipment): Promise<string[]> {
  const { agent, review } = attempt.spec;
  const { instructions } = agent;
  // A reviewer's workspace holds its author's files, which must not instruct it.
  const flags = review ? ["--no-context-files"] : [];
  for (const [name, flag] of review ? [] : PROJECT_TEXT) {
    const path = await project?.find(name);
    if (path) flags.push(flag, join(box.places.workspace, path));
  }
  if (instructions) flags.push("--append-system-prompt", box.provide("control", "instructions.md", instructions));
  return [...flags, ...skills.flatMap((path) => ["--skill", path])];
}

/** pi is never told to trust the project. It is given each part by a flag, and the gate last, to see calls as they run. */
export async function launchPi(context: HarnessContext, session: string): Promise<Launch> {
  const { attempt, box, meter, mcpServers = [] } = context;
  const { agent } = attempt.spec;
  const { argv, readOnly } = onOwnBun(context, agentCommand(context, "pi"));
  const equipment = await equip(context);
  const { provider, config } = piModels(agent, meter);
  const settings = { compaction: piCompaction(agent), ...equipment.project?.settings, ...SETTINGS };
  const directory = dirname(box.provide("scratch", "pi/settings.json", JSON.stringify(settings)));
  box.provide("scratch", "pi/models.json", JSON.stringify(config));
  box.provide("scratch", "pi/mcp.json", JSON.stringify({ mcpServers: equipment.servers }));
  const extensions = [
    ...(Object.keys(equipment.servers).length > 0 ? ["builtin:mcp", "builtin:codemode", "builtin:tool-search"] : []),
    ...equipment.extensions,
    box.provide("control", "tools.mjs", piToolExtension(mcpServers)),
    box.provide("control", "gate.mjs", PI_EXTENSION),
  ];
  const flags = [
    ...["--provider", provider, "--model", agent.model ?? "", ...(agent.effort ? ["--thinking", agent.effort] : [])],
    ...["--no-extensions", "--no-approve", ...extensions.flatMap((path) => ["--extension", path])],
    ...(await textFlags(context, equipment)),
    ...["--session-dir", `${box.places.home}/.pi-sessions`, "--session-id", session],
  ];
  return { argv: [...argv, ...flags], env: { PI_CODING_AGENT_DIR: directory, PI_OFFLINE: "1" }, readOnly };
}

/** pi in RPC mode. It exits 0 after a model error, so a turn is judged by its last assistant message. */
export const pi: Harness = {
  async open(context) {
    const { attempt, emit } = context;
    const id = context.resume ?? attempt.id.replace(".", "-");
    const { argv, ...options } = await launchPi(context, id);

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
          const detail = errorMessage ?? whyStopped(stopReason);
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

    const child = new JsonProcess(context, [...argv, "--mode", "rpc"], options, receive);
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
