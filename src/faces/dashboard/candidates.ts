import { clipEnd } from "../../ground/protocol/clip.ts";
import type { Comparison } from "../../ground/protocol/methods/candidates.ts";
import type { Task } from "../../ground/protocol/task.ts";
import type { Action } from "./action.ts";
import { asSeen } from "./as-seen.ts";
import type { Query } from "./feed.ts";
import type { Phrase } from "./wording.ts";

const LONGEST_NAMES = 200;

export const comparisonQuery = (id: string): Query<Comparison> => ({
  key: `comparison ${id}`,
  read: (daemon) => daemon.call("task.compare", { id }),
  touchedBy: ({ event, payload }) =>
    event === "task.changed" && [payload?.task.id, payload?.task.candidateOf].includes(id),
});

/** Several candidates may be of one agent. */
export function nameOf({ task, candidates }: Comparison, id: string): string {
  const { agent = id } = candidates.find((one) => one.id === id) ?? {};
  const same = task.candidates?.filter((one) => one.agent === agent) ?? [];
  return same.length > 1 ? `${agent} ${same.findIndex((one) => one.id === id) + 1}` : agent;
}

export function resultsOf(comparison: Comparison, { id }: Task): Phrase[] {
  const runs = comparison.runs.filter(({ on, testsOf }) => on === id && testsOf !== id);
  return runs.map(({ testsOf, result, failed }): Phrase => {
    const tests = `the tests of ${nameOf(comparison, testsOf)}`;
    if (result === "passes") return { text: `Passes ${tests}.`, tone: "good" };
    if (result === "fails")
      return { text: `Fails ${tests}: ${clipEnd(failed.join(", "), LONGEST_NAMES)}.`, tone: "bad" };
    return { text: `It cannot be run against ${tests}.`, tone: "quiet" };
  });
}

export function chooseAction(task: Task, candidate: Task, name: string): Action {
  const choice = { ...asSeen(task), candidate: candidate.id, candidateRevision: candidate.revision?.number };
  return {
    key: "y",
    label: "Choose",
    on: candidate.id,
    scope: "approve",
    form: { title: `Choose ${name}: ${task.title}`, note: "Its work becomes the task's newest revision." },
    run: (daemon) => daemon.call("task.choose", choice).then(() => `Chose ${name}.`),
  };
}
