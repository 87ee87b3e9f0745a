import { listingOf } from "../../ground/config/catalogue.ts";
import { Alarm } from "../../ground/host/clock.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import { controlOf } from "../dispatch/agent-spec.ts";
import type { Lifecycle, Reacting } from "../tasks/lifecycle.ts";
import { findTask, requestOf, taskByNo } from "../tasks/row.ts";
import { viewOf } from "../tasks/view.ts";
import { admitSoon } from "./admission.ts";
import { admitAttemptCall, awaitKey, bookUsage, recordProgress } from "./attempt-calls.ts";
import { abandon } from "./calls.ts";
import { bookedAgainst, setTaskBudget, sharedCaps } from "./caps.ts";
import { type Cost, keepMode } from "./cost.ts";
import { nextMidnight } from "./days.ts";
import { allowanceResets } from "./extra-usage.ts";
import { blockOn, endPause, holdOn, PROBE_PATIENCE_MS, requeuePaused, resumeWithinBudget } from "./holds.ts";
import { capsHolding, raise, standingOf } from "./limits.ts";
import { outlookOf } from "./outlook.ts";
import { pauseOn, standingPauses } from "./pauses.ts";
import { choiceOf, routeOf } from "./payer.ts";
import { report } from "./report.ts";

/** Timers stand still while the machine sleeps, so a long wait that holds work back is taken in steps. */
const LONGEST_WAIT_MS = 15 * 60_000;

export function costSubject(cost: Cost): Reacting<"holds" | "blocks" | "launching" | "reported" | "changed"> {
  const { tasks } = cost;
  const { clock, config, ledger } = tasks;

  const arm = (): void => {
    const now = clock.now();
    const ends = [...standingPauses(ledger).map(({ until }) => until), ...allowanceResets(ledger)].filter(
      (at) => at > now,
    );
    const awaited = ends.length > 0 || sharedCaps(cost).some((cap) => bookedAgainst(ledger, cap) >= cap.limit);
    alarm.ringBy(Math.min(nextMidnight(now), awaited ? now + LONGEST_WAIT_MS : Infinity, ...ends));
  };
  /** For whenever a cap may have gained room, or a pause may have ended. */
  const reconsider = (tx: Tx): void => {
    // One that began in the future is from a clock that has been put right since.
    for (const pause of standingPauses(tx)) if (pause.since > tx.now + LONGEST_WAIT_MS) endPause(cost, tx, pause);
    resumeWithinBudget(cost, tx);
    tx.afterCommit(() => {
      admitSoon(cost);
      tasks.dispatchSoon();
    });
  };
  const alarm = new Alarm(clock, () => {
    ledger.writeLater("resume tasks", reconsider);
    arm();
  });

  const holds: Lifecycle["holds"] = (lane, agent) => holdOn(cost, lane, agent);
  const blocks: Lifecycle["blocks"] = (tx, task) => blockOn(cost, tx, task);
  const launching: Lifecycle["launching"] = (tx, task, { agent, review }) => {
    if (!agent.provider) return;
    agent.model = choiceOf(cost, agent.name, review ? {} : requestOf(task)).model;
    if (agent.harness === "pi") agent.listing = listingOf(config.current, agent.model, agent.provider.baseUrl);
    if (pauseOn(tx, routeOf(agent), tx.now)) alarm.ringBy(tx.now + PROBE_PATIENCE_MS + 1);
  };
  const reported: Lifecycle["reported"] = (tx, attempt, event) => {
    if (event.type === "usage") {
      bookUsage(cost, tx, attempt, event);
      if (event.fault) tx.afterCommit(arm);
      // Late figures replace an estimate.
      if (attempt.ended_at !== null) reconsider(tx);
    } else if (event.type === "ended") {
      abandon(cost, tx, attempt.id);
      awaitKey(cost, tx, attempt, event.outcome);
      tx.afterCommit(arm);
    } else {
      return;
    }
    tx.afterCommit(() => admitSoon(cost));
  };
  const changed: Lifecycle["changed"] = (_tx, task) => {
    if (isFinished(task.status) || task.reason === "backoff") cost.strikes.delete(task.no);
  };

  let applied = config.current;
  config.onChange(() => {
    const [before, after] = [applied, config.current];
    applied = after;
    const agentsChanged = !Bun.deepEquals(before.agents, after.agents);
    ledger.writeLater("apply the new budgets", (tx) => {
      for (const pause of standingPauses(tx)) {
        const providerChanged = !Bun.deepEquals(before.providers[pause.provider], after.providers[pause.provider]);
        if (providerChanged || (agentsChanged && pause.reason === "outage")) endPause(cost, tx, pause);
      }
      if (agentsChanged) requeuePaused(cost, tx);
      reconsider(tx);
    });
  });

  return {
    holds,
    blocks,
    launching,
    reported,
    changed,
    start() {
      ledger.writeLater("take up the budgets", (tx) => {
        keepMode(cost, tx);
        abandon(cost, tx, null);
        // A restart is how a refused key is replaced.
        for (const pause of standingPauses(tx)) if (pause.reason === "outage") endPause(cost, tx, pause);
        reconsider(tx);
      });
      arm();
    },
    stop: () => alarm.stop(),
    status: () => ({
      costMode: cost.mode,
      agentSetups: Object.fromEntries(
        Object.entries(config.current.agents).map(([name, agent]) => [
          name,
          { model: choiceOf(cost, name).model, control: controlOf(config.current, agent) },
        ]),
      ),
      budgets: sharedCaps(cost).map((cap) => standingOf(cost, cap)),
      warnings: outlookOf(cost),
      pausedProviders: standingPauses(ledger)
        .filter(({ provider }) => Object.hasOwn(applied.providers, provider))
        // No call may ever go to that model again, to show that it works.
        .filter(({ model, until }) => !model || until > clock.now())
        .map(({ provider, model, reason, detail, until }) => ({
          provider,
          model: model || undefined,
          reason,
          detail,
          until,
        })),
    }),
    handlers: {
      "meter.admit": { read: async (call, caller) => ({ refusal: await admitAttemptCall(cost, call, caller) }) },
      "meter.progress": {
        write(tx, params, caller) {
          recordProgress(cost, tx, params, caller);
          return {};
        },
      },
      "cost.report": { read: (params) => report(ledger, clock.now(), params) },
      "cost.setMode": {
        write(tx, { mode }, caller) {
          cost.mode = mode;
          if (caller.scopes.has("admin")) cost.budgetMode = mode;
          keepMode(cost, tx);
          requeuePaused(cost, tx);
          reconsider(tx);
          return { mode, budgetMode: cost.budgetMode };
        },
      },
      "budget.set": {
        write(tx, { id, budgetUsd, budgetTokens, only }) {
          const task = findTask(tx, id);
          setTaskBudget(tx, task, { usd: budgetUsd, tokens: budgetTokens }, only);
          reconsider(tx);
          return { task: viewOf(tasks, taskByNo(tx, task.no)) };
        },
      },
      "budget.holding": {
        read({ id }) {
          const task = findTask(ledger, id);
          const caps = isFinished(task.status) ? [] : capsHolding(cost, task);
          return { task: viewOf(tasks, task), budgets: caps.map((cap) => standingOf(cost, cap)) };
        },
      },
      "budget.raise": {
        write(tx, { limits }, caller) {
          for (const limit of limits) raise(cost, tx, limit, caller.name);
          reconsider(tx);
          return {};
        },
      },
      "provider.resume": {
        write(tx, { provider }) {
          const pauses = standingPauses(tx).filter((standing) => standing.provider === provider);
          if (pauses.length === 0)
            throw new ColibriError("NOT_FOUND", `No provider named ${provider} is paused. See: colibri status`);
          for (const pause of pauses) endPause(cost, tx, pause);
          reconsider(tx);
          return {};
        },
      },
    },
  };
}
