import type * as Acp from "@agentclientprotocol/sdk";
import { VERSION } from "../../../ground/host/self.ts";
import { messageOf } from "../../../ground/protocol/errors.ts";
import { failure } from "../attempt.ts";
import { gateCallsOf } from "./acp-calls.ts";
import { RpcProcess } from "./acp-rpc.ts";
import { agentCommand } from "./agent-command.ts";
import { asPlainPrompt, type Harness, type HarnessContext, type TurnEnd } from "./harness.ts";
import { summariseCall, textOf, toolStart } from "./tool-summary.ts";

const PROTOCOL_VERSION = 1;

/** ACP has no way to name a model's address, so the agent gets the variables that provider SDKs read. */
function environmentFor({ attempt, meter }: HarnessContext): Record<string, string> {
  const { model = "", provider } = attempt.spec.agent;
  if (!meter) return {};
  return provider?.api === "anthropic-messages"
    ? { ANTHROPIC_BASE_URL: meter.origin, ANTHROPIC_API_KEY: meter.key, ANTHROPIC_MODEL: model, COLIBRI_MODEL: model }
    : { OPENAI_BASE_URL: `${meter.origin}/v1`, OPENAI_API_KEY: meter.key, OPENAI_MODEL: model, COLIBRI_MODEL: model };
}

/** Turns an agent's updates into events, and puts its requests for permission to the gate. */
class Follower {
  /** A session that is being loaded replays its past. */
  live = false;
  /** It has said or done something. */
  active = false;
  /** What the gate said of the calls that it refused. The protocol has no field for a reason. */
  readonly refusals: string[] = [];
  private text = "";
  private readonly calls = new Map<string, Acp.ToolCallUpdate>();
  private readonly announced = new Set<string>();
  private readonly context: HarnessContext;

  constructor(context: HarnessContext) {
    this.context = context;
  }

  update({ update }: Acp.SessionNotification): void {
    if (!this.live) return;
    this.active ||= /^(agent_message|tool_call)/.test(update.sessionUpdate);
    if (update.sessionUpdate === "agent_message_chunk") this.text += textOf([update.content]);
    if (update.sessionUpdate !== "tool_call" && update.sessionUpdate !== "tool_call_update") return;
    const call = this.merge(update);
    if ((call.status ?? "pending") === "pending") return;
    this.announce(call);
    if (call.status === "in_progress") return;
    const { toolCallId: callId, content, status } = call;
    const output = textOf((content ?? []).flatMap((part) => (part.type === "content" ? [part.content] : [])));
    this.context.emit({ type: "tool_end", callId, failed: status === "failed", output });
    this.calls.delete(callId);
    this.announced.delete(callId);
  }

  async permit({ toolCall, options }: Acp.RequestPermissionRequest): Promise<Acp.RequestPermissionResponse> {
    const call = this.merge(toolCall);
    this.announce(call);
    // With `allow_always` the agent would stop asking.
    let wanted: Acp.PermissionOptionKind = "allow_once";
    for (const { tool, input } of gateCallsOf(call)) {
      const { allow, reason } = await this.context.guard.ask({ callId: call.toolCallId, tool, input });
      if (allow) continue;
      this.refusals.push(`About your call (${summariseCall(input)}): ${reason}`);
      wanted = "reject_once";
      break;
    }
    const option = options.find(({ kind }) => kind === wanted);
    return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
  }

  endMessage(): void {
    if (this.text.trim() !== "") this.context.emit({ type: "message", text: this.text });
    this.text = "";
  }

  /** An update holds only the fields that changed. */
  private merge(update: Acp.ToolCallUpdate): Acp.ToolCallUpdate {
    const changed = Object.entries(update).filter(([, value]) => value !== null);
    const call = { ...this.calls.get(update.toolCallId), ...Object.fromEntries(changed) } as Acp.ToolCallUpdate;
    this.calls.set(call.toolCallId, call);
    return call;
  }

  private announce({ toolCallId, kind, title, rawInput }: Acp.ToolCallUpdate): void {
    if (this.announced.has(toolCallId)) return;
    this.announced.add(toolCallId);
    this.endMessage();
    this.context.emit(
      toolStart(toolCallId, (kind !== "other" && kind) || title?.slice(0, 100) || "other", rawInput ?? { title }),
    );
  }
}

/** Gives the session's id, and whether a later attempt could take it up again. */
async function openSession(context: HarnessContext, rpc: RpcProcess): Promise<{ sessionId: string; lasts: boolean }> {
  const { box, resume, mcpServers = [] } = context;
  const { protocolVersion, agentCapabilities } = await rpc.request<Acp.InitializeResponse>("initialize", {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: {},
    clientInfo: { name: "colibri", version: VERSION },
  } satisfies Acp.InitializeRequest);
  if (protocolVersion !== PROTOCOL_VERSION) throw new Error(`It speaks ACP ${protocolVersion}, and Colibri speaks 1.`);
  const { sessionCapabilities, loadSession, mcpCapabilities } = agentCapabilities ?? {};
  const params: Acp.NewSessionRequest = {
    cwd: box.cwd,
    mcpServers: mcpCapabilities?.http ? mcpServers.map((server) => ({ type: "http", ...server, headers: [] })) : [],
  };
  const again = sessionCapabilities?.resume ? "session/resume" : loadSession && "session/load";
  if (!resume) return { ...(await rpc.request<Acp.NewSessionResponse>("session/new", params)), lasts: !!again };
  await rpc.request(again || "session/load", { ...params, sessionId: resume });
  return { sessionId: resume, lasts: true };
}

/** Any agent that speaks version 1 of the Agent Client Protocol, under which asking is up to the agent. */
export const acp: Harness = {
  asks: "never",
  readsRuleFiles: true,

  async open(context) {
    const { meter, emit } = context;
    const { argv, readOnly } = agentCommand(context, "");
    const follower = new Follower(context);
    const handlers = {
      "session/update": (params: Acp.SessionNotification) => follower.update(params),
      "session/request_permission": (params: Acp.RequestPermissionRequest) => follower.permit(params),
    };
    const rpc = new RpcProcess(context, argv, { env: environmentFor(context), readOnly }, handlers);
    const { sessionId, lasts } = await openSession(context, rpc).catch(async (error: unknown) => {
      await rpc.child.close();
      throw failure("agent_error", `The agent opened no session. ${messageOf(error)}`);
    });
    follower.live = true;
    // The protocol has no system prompt, so they open the conversation.
    let instructions = context.resume ? undefined : context.attempt.spec.agent.instructions;

    const turn = async (text: string): Promise<TurnEnd> => {
      const end = await rpc
        .request<Acp.PromptResponse>("session/prompt", { sessionId, prompt: [{ type: "text", text }] })
        .catch((error: Error) => error);
      follower.endMessage();
      // Some agents end their turn as usual after a model error.
      const modelError = await meter?.lastError();
      if (modelError !== undefined) return { ok: false, reason: "model_error", detail: modelError };
      if (end instanceof Error) return { ok: false, reason: "agent_error", detail: end.message };
      const refusals = follower.refusals.splice(0);
      if (refusals.length > 0) return turn(`${refusals.join("\n\n")}\n\nCarry on with the task.`);
      if (!follower.active)
        return { ok: false, reason: "agent_error", detail: "The agent ended its turn without a word." };
      if (end.stopReason === "end_turn") return { ok: true };
      return { ok: false, reason: "agent_error", detail: `The agent stopped with reason ${end.stopReason}.` };
    };
    return {
      turn(text) {
        follower.active = false;
        if (lasts) emit({ type: "conversation", id: sessionId });
        const told = [instructions, text].filter(Boolean).join("\n\n");
        instructions = undefined;
        return turn(asPlainPrompt(told));
      },
      died: rpc.child.ended,
      close: () => rpc.child.close(),
    };
  },
};
