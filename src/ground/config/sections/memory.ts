import { z } from "zod";
import { Duration, VariableName } from "../values.ts";

const Model = z.strictObject({
  provider: z.string().describe("A name under [providers]"),
  model: z.string().min(1).describe("The model to call"),
});
export type ModelChoice = z.output<typeof Model>;

const Embeddings = Model.extend({
  query_prefix: z.string().default("").describe('What the model wants in front of a query, such as "query: "'),
  record_prefix: z.string().default("").describe('What it wants in front of a record, such as "passage: "'),
});

const OpenViking = z.strictObject({
  base_url: z.url({ protocol: /^https?$/ }).describe("The server, without /api/v1"),
  api_key_env: VariableName.optional().describe("The variable in the daemon's environment that holds a user key"),
  directory: z
    .string()
    .regex(/^viking:\/\/[\w~/-]*\w$/, "expected a URI such as viking://resources/colibri")
    .default("viking://resources/colibri")
    .describe("Where on the server the records are copied"),
});

export const memorySections = {
  memory: z
    .strictObject({
      notes_per_task: z.int().min(0).max(50).default(5).describe("The most records that a starting task is given"),
      record_tasks: z.boolean().default(true).describe("Whether a finished task leaves a record"),
      semantic_timeout: Duration.prefault("3s").describe(
        "How long recall waits for a semantic search, and then for the reranker",
      ),
      extraction: Model.optional().describe("A model that reads facts out of each record"),
      embeddings: Embeddings.optional().describe("An OpenAI-compatible embeddings model, for semantic recall"),
      reranker: Model.optional().describe("A model behind a /rerank route, which puts the best records in order"),
      openviking: OpenViking.optional().describe("An OpenViking server, for semantic recall"),
    })
    .prefault({}),
};
