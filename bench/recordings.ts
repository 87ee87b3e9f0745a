// Replays recorded replies of real providers through the meter, and compares what it books with what they say.
// Usage: scripts/bun bench/recordings.ts PYDANTIC_AI_CHECKOUT/tests/models/cassettes
import { parse } from "yaml";
import { inputOf, totalOf } from "../src/ground/protocol/tokens.ts";
import { openBooks } from "../test/cost/books.ts";
import { runCleanups } from "../test/support/scratch.ts";
import { bench } from "./support/measure.ts";

const APIS = {
  "/messages": "anthropic-messages",
  "/responses": "openai-responses",
  "/chat/completions": "openai-chat",
};

/** The last usage in a reply, read without the meter's code. */
function statedIn(text: string) {
  const events = /^\s*\{/.test(text) ? [text] : [...text.matchAll(/^data: (\{.*)$/gm)].map(([, json]) => json);
  const usages = events.map((json) => JSON.parse(json)).map((e) => e.usage ?? e.response?.usage ?? e.x_groq?.usage);
  const usage = usages.findLast(Boolean);
  if (!usage) return undefined;
  const sum = (field: string): number =>
    (usage.iterations ?? [usage]).reduce((all, step) => all + (step[field] ?? 0), 0);
  const details = usage.prompt_tokens_details ?? usage.input_tokens_details;
  const cacheRead = details?.cached_tokens ?? usage.num_cached_tokens ?? sum("cache_read_input_tokens");
  const input =
    usage.prompt_tokens ?? sum("input_tokens") + sum("cache_read_input_tokens") + sum("cache_creation_input_tokens");
  return {
    tokens: {
      input,
      cacheRead,
      cacheWrite: details?.cache_write_tokens ?? sum("cache_creation_input_tokens"),
      total: usage.total_tokens ?? input + sum("output_tokens"),
    },
    cost: usage.is_byok ? usage.cost + usage.cost_details.upstream_inference_cost : usage.cost,
  };
}

await bench(async () => {
  const counts = new Map<string, { right: number; all: number }>();
  for (const file of new Bun.Glob("**/*.yaml").scanSync({ cwd: process.argv[2], absolute: true })) {
    const expect = (what: string, got: unknown, wanted: unknown = true): void => {
      const count = counts.getOrInsert(what, { right: 0, all: 0 });
      count.all++;
      if (Bun.deepEquals(got, wanted)) count.right++;
      else console.log(`${file}: ${what}: ${JSON.stringify(got)}, not ${JSON.stringify(wanted)}`);
    };
    const { interactions } = parse(await Bun.file(file).text(), { maxAliasCount: -1, logLevel: "error" });
    for (const { request, response } of interactions) {
      const [route, api] = Object.entries(APIS).find(([end]) => request?.uri?.split("?")[0].endsWith(end)) ?? [];
      const asked = request?.parsed_body;
      if (!api || !asked?.model) continue;
      const text = response.parsed_body ? JSON.stringify(response.parsed_body) : String(response.body?.string);
      const books = openBooks("", { api, name: asked.model, url: request.uri.slice(0, request.uri.indexOf(route)) });
      const task = await books.start();
      const { usage, size } = await task.meter(asked, () => new Response(text, { status: response.status.code }));
      const stated = response.status.code === 200 && statedIn(text);
      if (response.status.code !== 200) expect("Refusals that cost nothing", books.total().calls, 0);
      if (stated && stated.tokens.total > 1) {
        const { tokens, fault } = usage;
        const booked = {
          input: inputOf(tokens),
          cacheRead: tokens.cacheRead,
          cacheWrite: tokens.cacheWrite,
          total: totalOf(tokens),
        };
        expect("Replies with every token count exact", booked, stated.tokens);
        expect("Replies not taken for a fault", fault === undefined);
        // The meter refuses a request that builds on state at the provider.
        const isBounded = !["previous_response_id", "conversation", "background"].some((field) => asked[field]);
        if (isBounded)
          expect(
            "Inputs within the reserved bound",
            booked.input <= size.inputTokens || [booked.input, size.inputTokens],
          );
        if (stated.cost !== undefined)
          expect("Stated costs matched", books.total().costUsd?.toFixed(8), stated.cost.toFixed(8));
      }
      await runCleanups();
    }
  }
  for (const [what, { right, all }] of counts) console.log(`${what}: ${right} of ${all}`);
});
