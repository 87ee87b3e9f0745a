import { ColibriError } from "../../../ground/protocol/errors.ts";
import { counted, formatCost } from "../../../ground/protocol/wording.ts";
import { laneOf } from "../../tasks/row.ts";
import { reply } from "../../tasks/steering.ts";
import { change, type TaskInHand } from "../heads/site.ts";
import type { Workshop } from "../workshop.ts";
import type { Comment, Forge } from "./forge.ts";
import { forgeConfig } from "./projects.ts";
import { type PullRow, updatePull } from "./row.ts";
import { feedbackFrom } from "./wording.ts";

/** A pull request with all that is needed to work on it. */
export interface PullInHand extends TaskInHand {
  pull: PullRow;
  forge: Forge;
}

/** Throws if the task may not have another round. `cause` is a sentence on what the round is for. */
export function requireRound(shop: Workshop, { pull, task }: PullInHand, cause: string): void {
  const { max_rounds, rounds_usd } = forgeConfig(shop.tasks, pull.repo);
  const spent = (task.cost_nanos - pull.cost_before) / 1e9;
  const more = `To allow more: colibri land ${task.id} --pr`;
  const refusal =
    (laneOf(task).by !== "agent" && "It has no agent to go back to.") ||
    (pull.rounds >= max_rounds && `It has had ${counted(pull.rounds, "round")} (forge.max_rounds). ${more}`) ||
    (spent >= rounds_usd && `Its rounds have cost ${formatCost(spent)} (forge.rounds_usd). ${more}`);
  if (refusal) throw new ColibriError("CONFLICT", `${cause} ${refusal}`);
}

/** Sends the agent, in one round, what has failed on the branch and what people with write access have said. */
export async function returnFeedback(shop: Workshop, proposal: PullInHand): Promise<void> {
  const { pull, forge } = proposal;
  const seen = new Set<string>(JSON.parse(pull.seen));
  const keyOf = ({ name }: { name: string }): string => `check ${pull.tip} ${name}`;
  const said = (await forge.comments(pull.number ?? 0)).filter(({ key, text }) => !seen.has(key) && text.trim() !== "");
  const failed = (await forge.failures(pull.tip ?? "")).filter((failure) => !seen.has(keyOf(failure)));
  if (said.length + failed.length === 0) return;

  const writers = new Map<string, boolean>();
  const comments: Comment[] = [];
  for (const comment of said) {
    if (!writers.has(comment.author)) writers.set(comment.author, await forge.mayWrite(comment.author));
    if (writers.get(comment.author)) comments.push(comment);
  }
  const cause = failed[0] ? `Its check "${failed[0].name}" fails.` : "It has new comments.";
  const isOwed = comments.length + failed.length > 0;
  // Logs are long, so they are fetched only for a round that will be had.
  if (isOwed) requireRound(shop, proposal, cause);
  const failures = await Promise.all(failed.map(async ({ name, details }) => ({ name, details: await details() })));
  await change(shop, proposal, (tx, task) => {
    updatePull(tx, pull, {
      seen: JSON.stringify([...seen, ...said.map(({ key }) => key), ...failed.map(keyOf)]),
      rounds: pull.rounds + Number(isOwed),
    });
    if (isOwed) reply(shop.tasks, tx, task, feedbackFrom(pull.url ?? "", comments, failures));
  });
}
