/** The agent of one attempt. */
export interface AgentSpec {
  name: string;
  harness: string;
  /** The program and its arguments; the harness's usual name is looked up on PATH otherwise. */
  command?: string[];
  model?: string;
  /** The most output that one call may ask for. */
  maxOutputTokens?: number;
  provider?: ProviderSpec;
  /** The other models that its harness may call. */
  sideModels?: string[];
  effort?: string;
  contextWindow?: number;
  /** The model's entry in pi's catalogue. */
  listing?: { provider?: string; [field: string]: unknown };
  /** The operator's standing instructions. */
  instructions?: string;
  /** The digests of the repository's hooks, MCP servers and extensions that may run. */
  trust?: string[];
  /** How long its background commands are waited for before it is reminded of them. */
  backgroundWaitMs?: number;
}

/** Claude Code takes `[1m]` after a model's name as the size of its context, and calls the model without it. */
export const withoutWindow = (model: string): string => model.replace(/\[\d+[km]\]$/i, "");

export interface ProviderSpec {
  name: string;
  api: "openai-chat" | "openai-responses" | "anthropic-messages";
  baseUrl: string;
  apiKeyEnv?: string;
  /** The key is a subscription's token. */
  subscription: boolean;
  /** Calls may use tools that run at the provider. */
  hostedTools: boolean;
}
