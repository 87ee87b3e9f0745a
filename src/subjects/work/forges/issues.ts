import { remoteOf } from "../../../ground/host/pushing.ts";
import { taskFor } from "../../../ground/protocol/outside-text.ts";
import type { Intake } from "../../../ground/protocol/task.ts";
import { type Draft, submit, taskWithKey } from "../../tasks/submit.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import { forgeConfig, forgeOf } from "./projects.ts";

export type DraftOf = (intake: Intake) => Promise<Draft>;

/** Submits a task for each labelled issue that has none. A template can label anyone's issue, so the labeller counts. */
export async function takeIssues(tasks: Tasks, draftOf: DraftOf, repo: string): Promise<void> {
  const { issues } = forgeConfig(tasks, repo);
  if (!issues) return;
  const { label, agent, budget_usd } = issues;
  const forge = await forgeOf(tasks, repo, await remoteOf(repo, issues.target ?? "HEAD"));
  for (const issue of await forge.labelled(label)) {
    if (taskWithKey(tasks.ledger, issue.url)) continue;
    if (!(await forge.mayWrite((await forge.labeller(issue.number, label)) ?? ""))) continue;
    const target = issues.target ?? (await forge.defaultBranch());
    const draft = await draftOf({ ...taskFor(issue), repo, target, agent, budgetUsd: budget_usd });
    await tasks.ledger.write((tx) => submit(tasks, tx, draft));
  }
}
