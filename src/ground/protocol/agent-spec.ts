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
}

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
