import type { Tx } from "../ledger/ledger.ts";
import type { Subject } from "../ledger/subject.ts";
import type { Tokens, Usage } from "../protocol/usage.ts";
import { liveAttemptOf } from "../tasks/attempt-row.ts";
import type { Cost } from "./cost.ts";
import { type Pricer, pricerFor } from "./prices.ts";

interface CallRow {
  id: string;
  task: number;
  model: string;
  nanos: number | null;
}

const NO_TOKENS: Tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, reasoning: 0 };

export function costSubject({ tasks }: Cost): Subject {
  const pricers = new Map<string, Pricer>();
  const loadPricer = async (model: string): Promise<Pricer> => {
    const pricer = await pricerFor(tasks.config.current, model);
    pricers.set(model, pricer);
    return pricer;
  };

  const charge = (tx: Tx, task: number, nanos: number | null): void => {
    tx.run(
      "UPDATE tasks SET cost_nanos = cost_nanos + ?, unpriced = unpriced OR ? WHERE no = ?",
      nanos ?? 0,
      nanos === null,
      task,
    );
  };
  const book = (tx: Tx, attempt: string, { callId, tokens, estimated }: Usage): void => {
    const call = tx.get<CallRow>(
      "SELECT * FROM calls WHERE id = ? AND attempt = ? AND state = 'reserved'",
      callId,
      attempt,
    );
    if (!call) return;
    const nanos = pricers.get(call.model)?.(tokens) ?? null;
    tx.run(
      `UPDATE calls SET state = $state, input = $input, output = $output, cache_read = $cacheRead,
         cache_write = $cacheWrite, reasoning = $reasoning, nanos = $nanos WHERE id = $id`,
      { ...tokens, id: call.id, nanos, state: estimated ? "estimated" : "reported" },
    );
    charge(tx, call.task, nanos);
  };
  const bookUnsettled = (tx: Tx, attempt: string): void => {
    const calls = tx.all<CallRow>(
      "UPDATE calls SET state = 'estimated' WHERE attempt = ? AND state = 'reserved' RETURNING *",
      attempt,
    );
    for (const call of calls) charge(tx, call.task, call.nanos);
  };

  tasks.hooks.reported.push((tx, attempt, event) => {
    if (event.type === "usage") book(tx, attempt.id, event);
    if (event.type === "ended") bookUnsettled(tx, attempt.id);
  });

  return {
    async prepare() {
      const open = tasks.ledger.all<{ model: string }>("SELECT DISTINCT model FROM calls WHERE state = 'reserved'");
      for (const { model } of open) await loadPricer(model);
    },
    status: () => ({ costMode: "smart" }),
    handlers: {
      "meter.admit": {
        async prepare({ callId, model, inputTokens, outputTokens }, caller) {
          const pricer = await loadPricer(model);
          return (tx) => {
            const attempt = liveAttemptOf(tx, caller);
            tx.run(
              `INSERT OR IGNORE INTO calls (id, attempt, task, model, at, state, input, output, nanos)
               VALUES (?, ?, ?, ?, ?, 'reserved', ?, ?, ?)`,
              callId,
              attempt.id,
              attempt.task,
              model,
              tx.now,
              inputTokens,
              outputTokens,
              pricer({ ...NO_TOKENS, input: inputTokens, output: outputTokens }),
            );
            return {};
          };
        },
      },
    },
  };
}
