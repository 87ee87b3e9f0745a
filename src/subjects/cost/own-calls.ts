import { randomId } from "../../ground/host/ids.ts";
import { NO_TOKENS } from "../../ground/protocol/tokens.ts";
import type { Tokens, Use } from "../../ground/protocol/usage.ts";
import { taskByNo } from "../tasks/row.ts";
import type { Why } from "../tasks/states.ts";
import { admit, admitSoon } from "./admission.ts";
import { callById, settle } from "./calls.ts";
import type { Cost } from "./cost.ts";
import { originOf, type Payer } from "./payer.ts";
import { type ModelOffer, tariffOf } from "./tariff.ts";

/** A model call that the daemon makes itself. */
interface OwnCall extends ModelOffer {
  /** What `colibri cost --by agent` lists it under, such as `jev`. */
  purpose: string;
  /** The number of the task that it is made for, whose budget it then counts against too. */
  task?: number;
  /** Upper bounds. The request's size in bytes will do for the input. */
  inputTokens: number;
  outputTokens: number;
}

interface Reservation {
  /** Call it once, whatever happened: with the usage, `{}` if none was incurred, or nothing if unknown. */
  settle(tokens?: Partial<Tokens>, more?: Omit<Use, "tokens">): void;
}

/**
 * Admits a call under the same caps as the agents' calls, or says why not. Near a cap it waits for the calls in
 * flight, and rejects if `signal` aborts first.
 */
export async function admitOwnCall(cost: Cost, call: OwnCall, signal: AbortSignal): Promise<Reservation | Why> {
  const { ledger } = cost.tasks;
  const { purpose, model, inputTokens, outputTokens } = call;
  const id = randomId(16);
  const origin = call.task === undefined ? { family: [] } : originOf(ledger, taskByNo(ledger, call.task));
  const payer: Payer = { agent: purpose, model, billing: tariffOf(cost, call) ? "priced" : "unpriced", ...origin };
  const request = { id, attempt: null, payer, offer: call, inputTokens, outputTokens, cache: "short" as const };
  const refusal = await admit(cost, { request: () => request }, signal);
  return (
    refusal ?? {
      settle(used, more = { estimated: !used }) {
        const tokens = { ...NO_TOKENS, ...(used ?? { input: inputTokens, output: outputTokens }) };
        ledger.writeLater("book a model call", (tx) => {
          const row = callById(tx, id);
          if (row) settle(cost, tx, row, { ...more, tokens }, call);
          tx.afterCommit(() => admitSoon(cost));
        });
      },
    }
  );
}
