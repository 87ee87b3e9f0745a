import { agentNamed } from "../../ground/config/agent-named.ts";
import { agentFaults } from "../../ground/config/sections/agents.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { ParsedParams } from "../../ground/protocol/methods.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import { isBeingChecked, isBeingReviewed, laneOf, type TaskRow, workOf } from "../tasks/row.ts";
import { handIn } from "../tasks/settling.ts";
import { stopInto } from "../tasks/steering.ts";
import type { Draft } from "../tasks/submit.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { requireAllowed } from "./allowed-programs.ts";
import { intakeDraft } from "./drafts.ts";

/** A long-lived agent is a task that stays `started` between turns. */
export async function sessionDraft(tasks: Tasks, params: ParsedParams<"agent.spawn">): Promise<Draft> {
  const { agent, title = `Session with ${agent}`, prompt, repo, provider, model, budgetUsd, allowedPrograms } = params;
  const config = tasks.config.current;
  if (provider !== undefined && !Object.hasOwn(config.providers, provider)) {
    throw new ColibriError("NOT_FOUND", `There is no provider named ${provider} in ${tasks.paths.config}.`);
  }
  const own = config.agents[agent];
  const [fault] =
    own && provider ? agentFaults({ ...config, agents: { ...config.agents, [agent]: { ...own, provider } } }) : [];
  if (fault) throw new ColibriError("INVALID_PARAMS", `provider: ${fault.message}.`);
  const draft = await intakeDraft(tasks, { agent, title, description: prompt, repo, budgetUsd, bestOf: 1 });
  // Its fallbacks may start in its place.
  const candidates = new Set([agent]);
  for (const name of candidates) {
    requireAllowed(config, name, allowedPrograms);
    candidates.add(agentNamed(config, name)?.fallback ?? name);
  }
  const chosen = { provider, model };
  return { ...draft, kind: "session", lane: { ...draft.lane, ...chosen }, request: { ...draft.request, ...chosen } };
}

export function stopSession(tasks: Tasks, tx: Tx, task: TaskRow, allowedPrograms: string[] | undefined): void {
  if (task.kind !== "session") {
    throw new ColibriError("CONFLICT", `${task.id} is not a long-lived agent. To end it: colibri cancel ${task.id}`);
  }
  requireAllowed(tasks.config.current, task.agent ?? laneOf(task).agent ?? "", allowedPrograms);
  if (isFinished(task.status) || isBeingChecked(task) || isBeingReviewed(task)) return;
  const saved = task.live_attempt === null && workOf(task).head !== undefined;
  stopInto(tasks, tx, task, saved ? handIn(tasks, tx, task) : { status: "done" });
}
