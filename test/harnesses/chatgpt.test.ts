import { expect, test } from "bun:test";
import { chatModel, KEY, withAgent } from "../support/chat-model.ts";
import { startColibri } from "../support/colibri.ts";
import { onCleanup } from "../support/scratch.ts";
import { DONE, PROGRAMS } from "./programs.ts";

/** Codex on an access token, with a stand-in for the account service as Codex's source calls it. */
async function startOnPlan(script, isValid) {
  const asked = [];
  const accounts = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch({ url, headers }) {
      asked.push([new URL(url).pathname, headers.get("authorization")]);
      if (!isValid) return new Response("Expired", { status: 401 });
      return Response.json({ chatgpt_account_id: "workspace-1", chatgpt_account_is_fedramp: false });
    },
  });
  onCleanup(() => accounts.stop(true));
  const model = chatModel(script);
  const { command, api } = PROGRAMS.codex;
  const options = { command, api, provider: "subscription = true", rest: "[budget]\ndaily_usd = 0" };
  const { config, env } = withAgent(model, "codex", options);
  const colibri = await startColibri({ config, env: { ...env, CODEX_AUTHAPI_BASE_URL: accounts.url.origin } });
  return { colibri, model, asked };
}

test("a Codex access token and its workspace are added by the meter, and its use counts in tokens only", async () => {
  const { colibri, model, asked } = await startOnPlan([PROGRAMS.codex.shell("env"), DONE], true);
  expect(await colibri.finished(colibri.intake())).toMatchObject({ status: "done", costUsd: 0 });
  expect(asked).toEqual([["/v1/user-auth-credential/whoami", `Bearer ${KEY}`]]);
  const { headers, body } = model.requests[1];
  expect([headers.get("authorization"), headers.get("chatgpt-account-id")]).toEqual([`Bearer ${KEY}`, "workspace-1"]);
  expect(body).toMatchObject({ store: false, stream: true });
  expect(body).not.toHaveProperty("max_output_tokens");
  expect(JSON.stringify(body)).toContain("CODEX_HOME=");
  expect(JSON.stringify(body)).not.toContain(KEY);
  expect((await colibri.call("cost.report")).total.subscriptionTokens).toBe(2200);
});

test("one that has expired parks the task as a refused key does", async () => {
  const { colibri, model } = await startOnPlan([DONE], false);
  const task = await colibri.reaches(colibri.intake(), { status: "waiting", reason: "outage" });
  expect(task.detail).toContain("Its key was refused");
  expect(model.requests).toEqual([]);
});
