import { join } from "node:path";
import { dialectOf } from "../../src/ground/protocol/dialects/table.ts";
import { NO_TOKENS } from "../../src/ground/protocol/tokens.ts";
import { exchange } from "../../src/processes/runner/meter/exchange.ts";
import { Sizing } from "../../src/processes/runner/meter/sizing.ts";
import { startAttempts } from "../../src/subjects/dispatch/starting.ts";
import { intakeDraft } from "../../src/subjects/intake/drafts.ts";
import { recordEvent } from "../../src/subjects/tasks/reports.ts";
import { findTask } from "../../src/subjects/tasks/row.ts";
import { submit } from "../../src/subjects/tasks/submit.ts";
import { withAgent } from "../support/chat-model.ts";
import { ManualClock, openLedger } from "../support/in-process.ts";
import { scratch } from "../support/scratch.ts";
import { subjectsOn } from "../support/subjects.ts";

export const { signal } = new AbortController();
/** It costs $0.015. */
export const THOUSAND = { ...NO_TOKENS, output: 1000 };

/** The daemon's subjects under a manual clock, with the test in the runners' place. Nothing is sent to `url`. */
export function openBooks(rest, { url = "http://127.0.0.1/v1", ...options } = {}) {
  const { api = "openai-chat", name: model = "small" } = options;
  const { config } = withAgent({ url }, "test", { top: "max_running = 50", rest, ...options });
  // This process has no key, and tasks would wait for one.
  const home = scratch({ "config.toml": config.replace(/^api_key_env.*/m, "") });
  const clock = new ManualClock();
  const ledger = openLedger(":memory:", clock);
  const { tasks, cost, subjects } = subjectsOn(home, ledger, clock);
  tasks.dispatchSoon = () => {};
  const { handlers, status } = subjects.cost;
  subjects.cost.start();
  const dialect = dialectOf({ api });
  let calls = 0;

  const start = async (intake, parent) => {
    const draft = { ...(await intakeDraft(tasks, { title: "A task", ...intake })), parent };
    const { task } = await ledger.write((tx) => submit(tasks, tx, draft, { name: "test" }));
    const [attempt] = await ledger.write((tx) => startAttempts(tasks, tx));
    const report = (event) => ledger.write((tx) => recordEvent(tasks, tx, attempt, event, tx.now));
    if (attempt) await report({ type: "started", confinement: "none" });
    const admit = async (callId = `call-${++calls}`, size = { inputTokens: 0, outputTokens: 2000 }) => {
      const { refusal } = await handlers["meter.admit"].read({ callId, ...size }, { attempt, signal });
      return { refusal, callId, settle: (usage) => report({ type: "usage", callId, tokens: THOUSAND, ...usage }) };
    };
    const sizing = new Sizing(dialect, join(home, task.id));
    let alive = true;

    /** Takes a request through the meter's own sizing and exchange, to `send` in the provider's place. */
    const meter = async (request, send) => {
      const body = { model, ...request };
      const size = sizing.of(body, body.max_tokens ?? 32_000);
      const { refusal, callId, settle } = await admit(undefined, { model: body.model, ...size });
      if (refusal) return { refusal };
      const booked = Promise.withResolvers();
      const progress = (tokens, inputIsFinal) =>
        alive &&
        ledger.write((tx) => handlers["meter.progress"].write(tx, { callId, tokens, inputIsFinal }, { attempt }));
      const books = { progress, settle: async (usage) => booked.resolve(alive && settle(usage).then(() => usage)) };
      const call = { dialect, url, model: body.model, size, streamed: !!body.stream, redact: String, signal };
      const response = await exchange({ ...call, send: () => send(body) }, books);
      const text = await response.text().catch(() => undefined);
      return { size, status: response.status, text, usage: await booked.promise };
    };
    const end = () => report({ type: "ended", outcome: { kind: "stopped" } });
    return {
      id: task.id,
      admit,
      report,
      meter,
      call: async (usage) => (await admit()).settle(usage),
      end,
      /** As when its runner is killed: nothing more is heard of its calls. */
      lose() {
        alive = false;
        return end();
      },
      row: () => findTask(ledger, task.id),
    };
  };
  return {
    cost,
    clock,
    ledger,
    subjects,
    start,
    status,
    total: () => handlers["cost.report"].read({ days: 30 }).total,
  };
}
