import { agentNamed, requireAgent } from "../../ground/config/agent-named.ts";
import { repoConfig } from "../../ground/config/repo-config.ts";
import type { Caller } from "../../ground/protocol/caller.ts";
import { requireScope } from "../../ground/protocol/caller.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Intake } from "../../ground/protocol/task.ts";
import { isErrand } from "../tasks/errands.ts";
import type { Draft } from "../tasks/submit.ts";
import { taskWithKey } from "../tasks/submit.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { pinBase } from "../work/mirror/pin.ts";
import { triesAt } from "./candidates.ts";

/** Opts a task out of its repository's reviewer, unless an agent has this name. */
const NO_REVIEWER = "none";

export function requireScopeFor(intake: Partial<Intake>, caller: Caller): void {
  // The built-in test agent runs its prompt as shell steps.
  if (intake.command || intake.verify || [intake.agent, intake.reviewer, ...(intake.candidates ?? [])].includes("test"))
    requireScope(caller, "admin", "Naming a command, a check or the test agent");
  if (intake.require === "passes" || intake.reviewer === NO_REVIEWER)
    requireScope(caller, "admin", "Asking for less than a repository may require");
  // A task's own budget replaces the default one, so naming it can raise a cap.
  if (intake.budgetUsd || intake.budgetTokens) requireScope(caller, "admin", "Naming a budget");
}

function withFiles(description: string | undefined, files: string[] = []): string | undefined {
  if (files.length === 0) return description;
  const expected = `It is expected to change these files, and others only if it must: ${files.join(", ")}`;
  return [description?.trimEnd(), expected].filter(Boolean).join("\n\n");
}

/** Checks an intake and pins its base. */
export async function intakeDraft(tasks: Tasks, intake: Intake, pin = pinBase): Promise<Draft> {
  const { title, description, key, priority, dependsOn, capabilities = [], agent, repo, base, ...rest } = intake;
  const { candidates = [], bestOf: _, files, reviewer, ...asked } = rest;
  const config = tasks.config.current;
  const optsOut = reviewer === NO_REVIEWER && !agentNamed(config, reviewer);
  const request = { ...asked, reviewer: optsOut ? null : reviewer };
  const draft: Draft = {
    title,
    description: withFiles(description, files),
    key,
    priority,
    dependsOn,
    kind: "run",
    lane: { by: request.command ? "command" : "agent", capabilities, agent },
    request,
  };
  if (taskWithKey(tasks.ledger, key)) return draft;
  for (const name of [agent, request.reviewer, ...candidates]) if (name) requireAgent(config, name);
  if (repo === undefined) {
    const [needy] = (["base", "target", "fromStaging", "require", "reviewer", "candidates", "bestOf"] as const).filter(
      (name) => intake[name] !== undefined && intake[name] !== 1 && !(name === "reviewer" && optsOut),
    );
    if (needy) throw new ColibriError("INVALID_PARAMS", `${needy}: needs a repo.`);
    return draft;
  }
  const pinned = await pin(tasks, repo, base, request.target);
  const tries = triesAt(
    intake,
    isErrand({ key: key ?? null }) ? undefined : repoConfig(config, pinned.path, pinned.directory ?? ""),
  );
  for (const name of tries) if (name !== null) requireAgent(config, name);
  draft.lane.repo = pinned.path;
  if (tries.length === 1) draft.lane.agent = tries[0] ?? undefined;
  return {
    ...draft,
    request: {
      ...request,
      base: pinned.base,
      target: pinned.target,
      directory: pinned.directory,
      author: pinned.author,
      candidates: tries.length > 1 ? tries : undefined,
    },
    warnings: pinned.warnings,
  };
}
