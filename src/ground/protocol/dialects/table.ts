import type { ProviderSpec } from "../agent-spec.ts";
import { anthropicMessages } from "./anthropic.ts";
import type { Dialect } from "./dialect.ts";
import { chatCompletions, chatGptResponses, responses } from "./openai.ts";

const DIALECTS: Record<ProviderSpec["api"], Dialect> = {
  "openai-chat": chatCompletions,
  "openai-responses": responses,
  "anthropic-messages": anthropicMessages,
};

export const dialectOf = ({ api, subscription }: ProviderSpec): Dialect =>
  subscription && api === "openai-responses" ? chatGptResponses : DIALECTS[api];

/** A query, such as Azure's `api-version`, stays at the end. */
export function urlOf(provider: ProviderSpec): string {
  const [base = "", query = ""] = provider.baseUrl.split(/(\?.*)/s);
  return dialectOf(provider).url(base.replace(/\/+$/, "")) + query;
}
