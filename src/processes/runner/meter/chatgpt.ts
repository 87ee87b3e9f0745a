import type { Send } from "./exchange.ts";

/** Codex's own default, and its own variable for another. */
const ACCOUNTS_URL = process.env.CODEX_AUTHAPI_BASE_URL || "https://auth.openai.com/api/accounts";

/** A call on a Codex access token must name the token's workspace, which is looked up once, as Codex does it. */
export function inWorkspace(token: string): Send {
  let workspace: { chatgpt_account_id: string; chatgpt_account_is_fedramp?: boolean } | undefined;
  return async (url, init) => {
    if (!workspace) {
      const asking = { headers: { authorization: `Bearer ${token}` }, redirect: init.redirect, signal: init.signal };
      const answer = await fetch(`${ACCOUNTS_URL}/v1/user-auth-credential/whoami`, asking);
      if (!answer.ok) return answer;
      workspace = (await answer.json()) as NonNullable<typeof workspace>;
    }
    init.headers.set("chatgpt-account-id", workspace.chatgpt_account_id);
    if (workspace.chatgpt_account_is_fedramp) init.headers.set("x-openai-fedramp", "true");
    return fetch(url, init);
  };
}
