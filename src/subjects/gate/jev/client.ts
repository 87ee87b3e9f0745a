import { z } from "zod";
import type { JevConfig } from "../../../ground/config/sections/gate.ts";
import { clipEnd } from "../../../ground/protocol/clip.ts";
import { messageOf } from "../../../ground/protocol/errors.ts";
import { describeIssues } from "../../../ground/protocol/issues.ts";
import type { JevAnswer } from "../../../ground/protocol/methods/gate.ts";
import type { Tokens } from "../../../ground/protocol/usage.ts";

/** Probabilities come rounded to two decimals, so each may be off by half of this. */
const ROUNDING = 0.01;
const LONGEST_RETRY_AFTER_MS = 10 * 60_000;

/** A choice among labels, each with a description. Jev leans to the first, so the safest comes first. */
export interface JevChoice {
  instructions: string;
  criteria: Record<string, string>;
}

export interface JevRequest {
  state: object;
  questions: Record<string, JevChoice>;
}

/** `tokens` is absent when it is not known what the request used. */
export type JevResult = { tokens?: Partial<Tokens> } & (
  | { answer: JevAnswer }
  | { problem: string; tooLong?: boolean; overBudget?: boolean; retryAfterMs?: number }
);

const Count = z.int().nonnegative().nullish();

function replySchema({ questions }: JevRequest) {
  const answerTo = ({ criteria }: JevChoice) => {
    const labels = Object.keys(criteria);
    const sumsToOne = (probabilities: Record<string, number>): boolean =>
      Math.abs(Object.values(probabilities).reduce((sum, one) => sum + one, 0) - 1) <= ROUNDING * (labels.length + 1);
    return z.object({
      type: z.literal("choice"),
      choice: z.enum(labels),
      probabilities: z.record(z.enum(labels), z.number().min(0).max(1)).refine(sumsToOne, "expected a sum of 1"),
    });
  };
  return z.object({
    model: z.string().max(200),
    answers: z.object(Object.fromEntries(Object.entries(questions).map(([id, choice]) => [id, answerTo(choice)]))),
    usage: z.object({ input_tokens: Count, output_tokens: Count }).nullish(),
  });
}

function retryAfterOf(headers: Headers): number | undefined {
  const after = headers.get("retry-after") ?? "";
  const ms = Number(headers.get("retry-after-ms")) || Number(after) * 1000 || Date.parse(after) - Date.now();
  return ms > 0 ? Math.min(ms, LONGEST_RETRY_AFTER_MS) : undefined;
}

/** One request to a System One server. Any defect in the reply is a problem, and never an answer. */
export async function callJev(config: JevConfig, request: JevRequest, timeoutMs: number): Promise<JevResult> {
  const key = config.api_key_env && process.env[config.api_key_env];
  if (config.api_key_env && !key)
    return { problem: `${config.api_key_env} is not set in the daemon's environment.`, tokens: {} };
  const questions = Object.entries(request.questions).map(([id, choice]) => [id, { type: "choice", ...choice }]);
  const body = JSON.stringify({ model: config.model, state: request.state, questions: Object.fromEntries(questions) });
  try {
    const response = await fetch(`${config.base_url.replace(/(\/v1)?\/*$/, "")}/v1/systemone`, {
      method: "POST",
      headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
      body,
      redirect: "error",
      signal: AbortSignal.timeout(timeoutMs),
    });
    const text = await response.text();
    if (!response.ok) {
      return {
        problem: `It answered ${response.status}: ${clipEnd(key ? text.replaceAll(key, "[key]") : text, 300)}`,
        tooLong: response.status === 413 || text.includes("max_tokens_exceeded"),
        tokens: {},
        retryAfterMs: retryAfterOf(response.headers),
      };
    }
    const parsed = replySchema(request).safeParse(JSON.parse(text));
    if (!parsed.success) return { problem: `Its reply is not valid: ${clipEnd(describeIssues(parsed.error), 300)}` };
    const { model, answers, usage } = parsed.data;
    const probabilities = Object.entries(answers).map(([id, answer]) => [id, answer.probabilities]);
    return {
      answer: {
        model,
        requestId: response.headers.get("x-typesafe-request-id") ?? undefined,
        probabilities: Object.fromEntries(probabilities),
      },
      tokens: usage?.input_tokens ? { input: usage.input_tokens, output: usage.output_tokens ?? 0 } : undefined,
    };
  } catch (error) {
    if (error instanceof SyntaxError) return { problem: "Its reply is not JSON." };
    const timedOut = error instanceof DOMException && error.name === "TimeoutError";
    return { problem: messageOf(error), tokens: timedOut ? undefined : {} };
  }
}
