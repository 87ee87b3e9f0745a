/** What a scripted model says: some text, or one call of a tool. */
export interface ScriptedReply {
  text?: string;
  tool?: string;
  input?: object | string;
  namespace?: string;
}

export interface ScriptedUsage {
  prompt_tokens: number;
  completion_tokens: number;
  prompt_tokens_details?: { cached_tokens?: number };
  completion_tokens_details?: object;
}

type StreamEvent = string | { type?: string; [field: string]: unknown };
type Format = (
  reply: ScriptedReply,
  usage: ScriptedUsage,
  id: string,
  model: string,
) => { whole: object; events: StreamEvent[] };
type Respond = (
  reply: ScriptedReply,
  usage: ScriptedUsage,
  id: string,
  request: { model: string; stream?: boolean },
) => Response;

/**
 * How each provider API words a scripted reply. `usage` is given in chat-completions terms, so that one script costs
 * the same on every API. Each gives the whole reply, and the events of the streamed one.
 */
export const WIRE_FORMATS: Record<string, Format> = {
  "/v1/chat/completions"({ text, tool, input }, usage, id) {
    const call = { index: 0, id, type: "function", function: { name: tool, arguments: JSON.stringify(input) } };
    const message = tool ? { tool_calls: [call] } : { content: text };
    const finish_reason = tool ? "tool_calls" : "stop";
    const events = [
      { choices: [{ delta: message }] },
      { choices: [{ delta: {}, finish_reason }] },
      { choices: [], usage },
      "[DONE]",
    ];
    return { whole: { choices: [{ message, finish_reason }], usage }, events };
  },

  "/v1/responses"({ text, tool, input, namespace }, counts, id) {
    const call =
      typeof input === "string"
        ? { type: "custom_tool_call", call_id: id, name: tool, input }
        : { type: "function_call", call_id: id, name: tool, namespace, arguments: JSON.stringify(input) };
    const message = { type: "message", role: "assistant", content: [{ type: "output_text", text }] };
    const item = { id: `item_${id}`, ...(tool ? call : message) };
    const usage = {
      input_tokens: counts.prompt_tokens,
      input_tokens_details: counts.prompt_tokens_details,
      output_tokens: counts.completion_tokens,
      output_tokens_details: counts.completion_tokens_details,
      total_tokens: counts.prompt_tokens + counts.completion_tokens,
    };
    const whole = { id, status: "completed", output: [item], usage };
    const events = [
      { type: "response.created", response: { id, status: "in_progress", usage: null } },
      { type: "response.output_item.added", output_index: 0, item: tool ? item : { ...item, content: [] } },
      ...(tool ? [] : [{ type: "response.output_text.delta", output_index: 0, delta: text }]),
      { type: "response.output_item.done", output_index: 0, item },
      { type: "response.completed", response: whole },
    ];
    return { whole, events };
  },

  "/v1/messages"({ text, tool, input }, counts, id, model) {
    const cached = counts.prompt_tokens_details?.cached_tokens ?? 0;
    const usage = {
      input_tokens: counts.prompt_tokens - cached,
      cache_read_input_tokens: cached,
      output_tokens: counts.completion_tokens,
    };
    const block = tool ? { type: "tool_use", id, name: tool, input } : { type: "text", text };
    const delta = tool
      ? { type: "input_json_delta", partial_json: JSON.stringify(input) }
      : { type: "text_delta", text };
    const stop_reason = tool ? "tool_use" : "end_turn";
    const message = { id: `msg_${id}`, type: "message", role: "assistant", model };
    const events = [
      { type: "message_start", message: { ...message, content: [], usage: { ...usage, output_tokens: 1 } } },
      { type: "content_block_start", index: 0, content_block: { ...block, ...(tool ? { input: {} } : { text: "" }) } },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: usage.output_tokens } },
      { type: "message_stop" },
    ];
    return { whole: { ...message, content: [block], stop_reason, usage }, events };
  },
};

export function serverSentEvent(event: StreamEvent): string {
  if (typeof event === "string") return `data: ${event}\n\n`;
  return `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
}

/** How to answer a request to this path, whole or streamed as it asks. Undefined if the path is no model's. */
export function responseFor(path: string): Respond | undefined {
  const format = WIRE_FORMATS[path];
  if (!format) return undefined;
  return (reply, usage, id, { model, stream }) => {
    const { whole, events } = format(reply, usage, id, model);
    if (!stream) return Response.json(whole);
    return new Response(events.map(serverSentEvent).join(""), { headers: { "content-type": "text/event-stream" } });
  };
}
