import type { Price } from "../../../ground/config/sections/cost.ts";
import type { JevConfig } from "../../../ground/config/sections/gate.ts";
import { stripSecretsFrom } from "../../../ground/host/secrets.ts";
import type { Verdict } from "../../../ground/protocol/effect.ts";
import type { JevAnswer } from "../../../ground/protocol/methods/gate.ts";
import { admitOwnCall } from "../../cost/own-calls.ts";
import { findTask } from "../../tasks/row.ts";
import type { Gate } from "../gate.ts";
import { callJev, type JevRequest, type JevResult } from "./client.ts";

/** What fits every known server. Text is never cut to fit, since the harm could be in the part left out. */
const MOST_STATE_BYTES = 56 * 1024;

/** Jev's list price. Another model behind this route runs on a local server, and is free unless `[prices]` has it. */
const priceOf = ({ model }: JevConfig): Price => ({ input: /(^|\/)jev/.test(model) ? 0.042 : 0, output: 0 });

/** What came of putting a question named `route` to Jev. */
export type Screening = { answer?: JevAnswer } & (
  | { route: "proceed" | "block" }
  | { route: "review"; tooLong?: boolean }
  | { route: "unanswered"; request: JevRequest; retryAfterMs?: number; overBudget?: boolean }
);

/** The reasons carry no scores, which would help an attacker to tune their text. */
export function verdictOf(screening: Screening): Verdict {
  switch (screening.route) {
    case "proceed":
      return { decision: "allow", rule: "jev-proceed", reason: "Screening passed it." };
    case "block":
      return {
        decision: "block",
        rule: "jev-block",
        reason: "Screening judged it harmful. Do not try it in another form.",
      };
    case "review": {
      const reason = screening.tooLong ? "It is too long to be screened" : "Screening was not sure that it is safe";
      return { decision: "require_grant", rule: "jev-review", reason: `${reason}, so the operator must review it.` };
    }
    case "unanswered":
      return {
        decision: "require_grant",
        rule: "jev-unavailable",
        reason: "It has not been screened yet, since Jev does not answer or a budget is spent.",
      };
  }
}

/** Raises one alert when Jev starts to fail, and one when it is back. */
function noteHealth(gate: Gate, config: JevConfig, problem: string | undefined): void {
  const changed = (gate.jevProblem === undefined) !== (problem === undefined);
  gate.jevProblem = problem;
  if (!changed) return;
  const meanwhile =
    config.mode === "enforce" ? " Prompts and calls are held until it does. See: colibri approvals" : "";
  const text = problem === undefined ? "Jev answers again." : `Jev does not answer. ${problem}${meanwhile}`;
  gate.tasks.ledger.writeLater("raise an alert", (tx) => tx.emit("alert", { topic: "jev", text }));
}

/** Asks Jev, with secrets stripped from the state, and books the cost. */
export async function askJev(
  gate: Gate,
  config: JevConfig,
  request: JevRequest,
  taskId: string | undefined,
  timeoutMs = Infinity,
): Promise<JevResult> {
  const { providers } = gate.tasks.config.current;
  const keys = [config, ...Object.values(providers)].flatMap(({ api_key_env = "" }) => process.env[api_key_env] ?? []);
  if (Buffer.byteLength(JSON.stringify(request.state)) > MOST_STATE_BYTES) return { problem: "", tooLong: true };
  const state = stripSecretsFrom(request.state, keys);
  const limitMs = Math.min(config.timeout, timeoutMs);
  const task = taskId === undefined ? undefined : findTask(gate.tasks.ledger, taskId).no;
  const bounds = { inputTokens: Buffer.byteLength(JSON.stringify(request)), outputTokens: 0 };
  const call = { purpose: "jev", model: config.model, price: priceOf(config), task, ...bounds };
  const admitted = await admitOwnCall(gate.cost, call, AbortSignal.timeout(limitMs)).catch(() => undefined);
  if (!admitted || !("settle" in admitted)) return { problem: "A budget has no room for it.", overBudget: true };
  const result = await callJev(config, { ...request, state }, limitMs);
  admitted.settle(result.tokens);
  if ("answer" in result || !result.tooLong) noteHealth(gate, config, "problem" in result ? result.problem : undefined);
  return result;
}

/** Thresholds are on probabilities, since `confidence` means something else on each server. */
export async function screen(...args: Parameters<typeof askJev>): Promise<Screening> {
  const [, config, request] = args;
  const result = await askJev(...args);
  if ("problem" in result) {
    const { tooLong, retryAfterMs, overBudget } = result;
    return tooLong ? { route: "review", tooLong } : { route: "unanswered", request, retryAfterMs, overBudget };
  }
  const { answer } = result;
  const { block = 1, proceed = 0 } = answer.probabilities.route ?? {};
  return { answer, route: block >= config.block_at ? "block" : proceed >= config.proceed_at ? "proceed" : "review" };
}
