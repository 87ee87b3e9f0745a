import type { Outcome } from "../../ground/protocol/attempt-event.ts";
import type { Caller } from "../../ground/protocol/caller.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { ParsedParams, Result } from "../../ground/protocol/methods.ts";
import { attemptById, liveAttempt, liveAttempts } from "../tasks/attempt-row.ts";
import type { Reacting } from "../tasks/lifecycle.ts";
import { taskByNo } from "../tasks/row.ts";
import { resume, stopAttempt, waitingFor } from "../tasks/steering.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { viewOf } from "../tasks/view.ts";
import { findCurrent } from "../tasks/watching.ts";
import { Terminal } from "./terminal.ts";
import { afterVisit, beginVisit, changedFiles } from "./visiting.ts";

/** People joining in: a terminal in a task's sandbox, wherever that runs. The task waits for as long as it is open. */
export function visitSubject(tasks: Tasks): Reacting<"saved" | "visited" | "reported"> {
  const { ledger, activity } = tasks;
  const byCaller = new WeakMap<Caller, { terminal: Terminal; task: number }>();
  /** The visits that have left other files than they found. */
  const changed = new Set<string>();
  const byAttempt = new Map<string, Terminal>();

  const open = async ({ id, ...visit }: ParsedParams<"visit.open">, caller: Caller): Promise<Result<"visit.open">> => {
    if (byCaller.has(caller)) throw new ColibriError("CONFLICT", "This connection has had a terminal. Use a new one.");
    const { no } = await findCurrent(tasks, id);
    const terminal = new Terminal();
    byCaller.set(caller, { terminal, task: no });
    const leave = (): void =>
      ledger.writeLater("end a visit", (tx) => {
        const attempt = terminal.attempt && liveAttempt(tx, terminal.attempt);
        if (attempt && attempt.stop === null) stopAttempt(tasks, tx, attempt);
        else if (!attempt) resume(tasks, tx, taskByNo(tx, no), "attached");
      });
    caller.signal.addEventListener("abort", leave);
    while (terminal.attempt === undefined) {
      const next = activity.next(no, caller.signal).catch(() => {});
      await ledger
        .write((tx) => {
          caller.signal.throwIfAborted();
          const attempt = beginVisit(tasks, tx, taskByNo(tx, no), visit);
          if (attempt === undefined) return;
          terminal.attempt = attempt;
          byAttempt.set(attempt, terminal);
          tx.afterCommit(() => tasks.supervise(attempt));
        })
        .catch((error: unknown) => {
          leave();
          throw error;
        });
      if (terminal.attempt === undefined) await next;
    }
    return { task: viewOf(tasks, taskByNo(ledger, no)) };
  };

  const visitOf = (caller: Caller): { terminal: Terminal; task: number } => {
    const visit = byCaller.get(caller);
    if (!visit?.terminal.attempt)
      throw new ColibriError("NOT_FOUND", "This connection has no terminal. First: visit.open");
    return visit;
  };
  const terminalOf = ({ attempt = "" }: Caller): Terminal => {
    const terminal = byAttempt.get(attempt);
    if (!terminal) throw new ColibriError("FENCED", "Nobody is at this attempt's terminal.");
    return terminal;
  };

  return {
    // Whoever was at a terminal lost it with the last daemon.
    start: () =>
      ledger.writeLater("end visits", (tx) => {
        for (const attempt of liveAttempts(tx))
          if (attempt.role === "visit" && !attempt.stop) stopAttempt(tasks, tx, attempt);
        for (const { no } of waitingFor(tx, "attached")) resume(tasks, tx, taskByNo(tx, no), "attached");
      }),
    async saved(attempt) {
      if (attempt.role === "visit" && (await changedFiles(ledger, attempt))) changed.add(attempt.id);
    },
    visited: (tx, task, attempt) => afterVisit(tasks, tx, task, attempt, changed.has(attempt.id)),
    reported(tx, { id }, { type }) {
      if (type !== "ended") return;
      tx.afterCommit(() => {
        byAttempt.get(id)?.wake();
        byAttempt.delete(id);
        changed.delete(id);
      });
    },
    handlers: {
      "visit.open": { act: open },
      "visit.write": {
        act({ input }, caller) {
          visitOf(caller).terminal.type(input);
          return {};
        },
      },
      "visit.read": {
        async act(_params, caller) {
          const { terminal, task: no } = visitOf(caller);
          const output = await terminal.takeOutput(() => !liveAttempt(ledger, terminal.attempt ?? ""), caller.signal);
          if (output !== "") return { output };
          const outcome: Outcome = JSON.parse(attemptById(ledger, terminal.attempt).outcome ?? "{}");
          return {
            output,
            task: viewOf(tasks, taskByNo(ledger, no)),
            problem: "detail" in outcome ? outcome.detail : undefined,
          };
        },
      },
      "attempt.input": {
        act: async (_params, caller) => ({ inputs: await terminalOf(caller).takeInputs(caller.signal) }),
      },
      "attempt.output": {
        act: ({ output }, caller) =>
          terminalOf(caller)
            .print(output, caller.signal)
            .then(() => ({})),
      },
    },
  };
}
