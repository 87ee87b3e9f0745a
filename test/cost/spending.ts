import { chatModel, withAgent } from "../support/chat-model.ts";
import { startColibri } from "../support/colibri.ts";

/** What one call with the usual usage costs. */
export const CALL_USD = 0.0045;

/** A daemon whose agent `coder` is the test agent on a scripted model. */
export async function startSpending(script = [{ text: "ok" }], options = {}) {
  const model = chatModel(script);
  const setup = withAgent(model, "test", options);
  const colibri = await startColibri({ ...setup, env: { ...setup.env, ...options.env } });
  const alerts = [];
  await colibri.client.subscribe({ events: ["alert"] }, ({ payload }) => alerts.push(payload));
  return {
    model,
    colibri,
    alerts,
    /** Submits a task that makes this many model calls. */
    calls: (count, params) => colibri.script(Array(count).fill("model: hello"), { agent: "coder", ...params }),
    total: async () => (await colibri.call("cost.report")).total,
    reconfigure: (changed) => colibri.configure(withAgent(model, "test", { ...options, ...changed }).config),
  };
}

export const AT_CAP = { status: "waiting", reason: "budget" };
