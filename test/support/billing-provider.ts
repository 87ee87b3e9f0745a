import { serverSentEvent, WIRE_FORMATS } from "./wire-formats.ts";

// Streamed replies of a stand-in provider, which adds to `account.bill` as it goes. Four bytes make a token. `cached` is
// the share of the input that its cache has. `step` is awaited before each piece of output, with how many tokens have
// gone, and may give "cut" or an error event to end the reply there.

/** claude-sonnet-4-6, in USD per million tokens. */
const SONNET = { input: 3, write: 3.75, read: 0.3, output: 15 };
const PIECE_TOKENS = 200;

const tokensIn = (...parts) => Math.ceil(Buffer.byteLength(JSON.stringify(parts)) / 4);

function streamOf(account, { input = 0, write = 0, read }, { output, step = () => {} }, { opening, piece, closing }) {
  let cost = 0;
  const charge = (microUsd) => {
    cost += microUsd / 1e6;
    account.bill += microUsd / 1e6;
    account.dearest = Math.max(account.dearest ?? 0, cost);
  };
  async function* events() {
    account.input = (account.input ?? 0) + input + write + read;
    charge(input * SONNET.input + write * SONNET.write + read * SONNET.read);
    yield* opening;
    for (let sent = 0; sent < output; sent += PIECE_TOKENS) {
      const ending = await step(sent);
      if (ending === "cut") return;
      if (ending) return yield ending;
      const tokens = Math.min(PIECE_TOKENS, output - sent);
      charge(tokens * SONNET.output);
      yield piece("abc ".repeat(tokens));
    }
    yield* closing;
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

/** On Anthropic's API, which counts the input as the reply starts. */
export function billedReply(account, body, { cached = 0, output = 500, tool, step }) {
  const all = tokensIn(body.system, body.tools, body.messages);
  const read = Math.floor(all * cached);
  const write = JSON.stringify(body).includes('"cache_control":') ? all - read : 0;
  const input = all - read - write;
  const usage = {
    input_tokens: input,
    cache_read_input_tokens: read,
    cache_creation_input_tokens: write,
    output_tokens: 1,
  };
  const id = crypto.randomUUID();
  const block = (index, content_block) => ({ type: "content_block_start", index, content_block });
  const delta = (index, part) => ({ type: "content_block_delta", index, delta: part });
  const stop = (index) => ({ type: "content_block_stop", index });
  const message = { id: `msg_${id}`, type: "message", role: "assistant", model: body.model, content: [], usage };
  const call = tool && [
    block(1, { type: "tool_use", id: `toolu_${id}`, name: tool.tool, input: {} }),
    delta(1, { type: "input_json_delta", partial_json: JSON.stringify(tool.input) }),
    stop(1),
  ];
  return streamOf(
    account,
    { input, write, read },
    { output, step },
    {
      opening: [{ type: "message_start", message }, block(0, { type: "text", text: "" })],
      piece: (text) => delta(0, { type: "text_delta", text }),
      closing: [
        stop(0),
        ...(call || []),
        {
          type: "message_delta",
          delta: { stop_reason: tool ? "tool_use" : "end_turn" },
          usage: { output_tokens: output },
        },
        { type: "message_stop" },
      ],
    },
  );
}

/** On OpenAI's Responses API, which counts nothing until the reply ends. Its output is reasoning. */
export function billedResponse(account, body, { cached = 0, output = 500, tool, step }) {
  const all = tokensIn(body.instructions, body.tools, body.input);
  const read = Math.floor(all * cached);
  const counts = { prompt_tokens: all, prompt_tokens_details: { cached_tokens: read }, completion_tokens: output };
  const [created, ...closing] = WIRE_FORMATS["/v1/responses"](
    tool || { text: "Done." },
    counts,
    crypto.randomUUID(),
  ).events;
  const item = { type: "reasoning", id: "thought", summary: [] };
  return streamOf(
    account,
    { input: all - read, read },
    { output, step },
    {
      opening: [created, { type: "response.output_item.added", output_index: 0, item }],
      piece: (delta) => ({ type: "response.reasoning_text.delta", content_index: 0, delta }),
      closing,
    },
  );
}
