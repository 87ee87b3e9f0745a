import { serverSentEvent } from "./wire-formats.ts";

/** claude-sonnet-4-6, in USD per million tokens. */
const SONNET = { input: 3, write: 3.75, read: 0.3, output: 15 };
const PIECE_TOKENS = 200;

/**
 * One streamed reply of a stand-in for Anthropic's API, which adds to `account.bill` as it goes. Four bytes make a
 * token. `cached` is the share of the input that its cache has. `step` is awaited before each piece of output, with
 * how many tokens have gone, and may give "cut" or an error event to end the reply there.
 */
export function billedReply(account, body, { cached = 0, output = 500, tool, step = () => {} }) {
  const input = Math.ceil(Buffer.byteLength(JSON.stringify([body.system, body.tools, body.messages])) / 4);
  const read = Math.floor(input * cached);
  const marked = JSON.stringify(body).includes('"cache_control":');
  const usage = {
    input_tokens: marked ? 0 : input - read,
    cache_read_input_tokens: read,
    cache_creation_input_tokens: marked ? input - read : 0,
  };
  let cost = 0;
  const charge = (microUsd) => {
    cost += microUsd / 1e6;
    account.bill += microUsd / 1e6;
    account.dearest = Math.max(account.dearest ?? 0, cost);
  };
  const block = (index, content_block) => ({ type: "content_block_start", index, content_block });
  const delta = (index, part) => ({ type: "content_block_delta", index, delta: part });

  async function* events() {
    const message = { id: `msg_${crypto.randomUUID()}`, type: "message", role: "assistant", model: body.model };
    account.input = (account.input ?? 0) + input;
    charge(usage.input_tokens * SONNET.input + read * SONNET.read + usage.cache_creation_input_tokens * SONNET.write);
    yield { type: "message_start", message: { ...message, content: [], usage: { ...usage, output_tokens: 1 } } };
    yield block(0, { type: "text", text: "" });
    for (let sent = 0; sent < output; sent += PIECE_TOKENS) {
      const ending = await step(sent);
      if (ending === "cut") return;
      if (ending) return yield ending;
      const tokens = Math.min(PIECE_TOKENS, output - sent);
      charge(tokens * SONNET.output);
      yield delta(0, { type: "text_delta", text: "abc ".repeat(tokens) });
    }
    yield { type: "content_block_stop", index: 0 };
    if (tool) {
      yield block(1, { type: "tool_use", id: `toolu_${crypto.randomUUID()}`, name: tool.tool, input: {} });
      yield delta(1, { type: "input_json_delta", partial_json: JSON.stringify(tool.input) });
      yield { type: "content_block_stop", index: 1 };
    }
    yield {
      type: "message_delta",
      delta: { stop_reason: tool ? "tool_use" : "end_turn" },
      usage: { output_tokens: output },
    };
    yield { type: "message_stop" };
  }
  const source = events();
  const pull = async (sink) => {
    const { value } = await source.next();
    if (value) sink.enqueue(Buffer.from(serverSentEvent(value)));
    else sink.close();
  };
  return new Response(new ReadableStream({ pull }, { highWaterMark: 0 }), {
    headers: { "content-type": "text/event-stream" },
  });
}
