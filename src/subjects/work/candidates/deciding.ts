// Takes a task that waits for its candidates as far as it can go: start them, wait, compare, and choose or give up.

import { repoConfig } from "../../../ground/config/repo-config.ts";
import { CANDIDATE_WAIT_MS } from "../../../ground/config/sections/repos.ts";
import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { Choice, Entrant } from "../../../ground/protocol/candidates.ts";
import { isFinished } from "../../../ground/protocol/statuses.ts";
import type { Check } from "../../../ground/protocol/task.ts";
import { candidatesOf } from "../../tasks/candidates.ts";
import { announce, move } from "../../tasks/move.ts";
import { laneOf, type TaskRow, workOf } from "../../tasks/row.ts";
import type { State } from "../../tasks/states.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import { updateWork } from "../../tasks/updates.ts";
import { dropCheck } from "../checks/ending.ts";
import { change, Overtaken, type TaskInHand } from "../heads/site.ts";
import type { RevisionRow } from "../revisions/row.ts";
import type { Workshop } from "../workshop.ts";
import { adopt } from "./adopting.ts";
import { askForComparison, comparingChecks } from "./comparing.ts";
import { explain, fateOf, nameOf } from "./explaining.ts";
import { crossingOf, entrantsAmong, type Finisher, finishersOf, isFit, stallsOf } from "./field.ts";
import { rank } from "./ranking.ts";
import { startCandidates } from "./starting.ts";

/** A candidate in line can come to be held for good with no change to its task, so it is looked at this often. */
const LOOK_AGAIN_MS = 60_000;

type Step =
  | { to: "start" }
  | { to: "wait"; until?: number }
  | { to: "end"; state: State; check?: Check }
  | { to: "compare"; entrants: Entrant[] }
  | { to: "choose"; choice: Choice; revision: RevisionRow };

/** Candidates that are stuck hold up one that is fit to land only for a while, and not at all once the money is gone. */
function waitFor(tasks: Tasks, task: TaskRow, unfinished: TaskRow[], finishers: Finisher[]): Step | undefined {
  if (unfinished.length === 0) return undefined;
  if (!finishers.some(isFit)) return { to: "wait" };
  const now = tasks.clock.now();
  const stalls = unfinished.map((one) => stallsOf(tasks, one));
  if (stalls.includes(undefined)) return { to: "wait", until: now + LOOK_AGAIN_MS };
  if (stalls.flat().every((reason) => reason === "budget")) return undefined;
  const patience = repoConfig(tasks.config.current, laneOf(task).repo)?.candidate_wait ?? CANDIDATE_WAIT_MS;
  const until =
    Math.max(...[...unfinished, ...finishers.map((one) => one.task)].map((one) => one.updated_at)) + patience;
  return until > now ? { to: "wait", until } : undefined;
}

/** A task with no finisher fails as the candidate that came furthest did. */
function endOf(task: TaskRow, candidates: TaskRow[]): Step {
  const failed = candidates.filter((one) => one.status === "failed" && !workOf(one).rejected);
  const furthest = failed.find(({ reason }) => reason === "verify_failed") ?? failed[0];
  if (!furthest?.reason) return { to: "end", state: { status: "cancelled" } };
  const detail = `No candidate passed: ${candidates.map(fateOf).join(", ")}. Of ${nameOf(furthest)}: ${furthest.detail} See: colibri compare ${task.id}`;
  return { to: "end", state: { status: "failed", reason: furthest.reason, detail }, check: workOf(furthest).check };
}

function nextStep(tasks: Tasks, task: TaskRow): Step {
  const { ledger } = tasks;
  const candidates = candidatesOf(ledger, task);
  if (candidates.length === 0) return { to: "start" };
  const finishers = finishersOf(ledger, candidates);
  const unfinished = candidates.filter(({ status }) => !isFinished(status));
  const waiting = waitFor(tasks, task, unfinished, finishers);
  if (waiting) return waiting;
  if (finishers.length === 0) return endOf(task, candidates);

  const entrants = entrantsAmong(finishers);
  const { comparison } = workOf(task);
  const asked = Bun.deepEquals(comparison?.entrants, entrants) ? comparison : undefined;
  if (entrants.length > 1 && !asked?.crossing && asked?.problem === undefined) {
    return asked && comparingChecks(ledger, task).length > 0 ? { to: "wait" } : { to: "compare", entrants };
  }
  const choice = explain(rank(finishers, crossingOf(ledger, task)), candidates, asked?.problem);
  return { to: "choose", choice, revision: (finishers.find(({ id }) => id === choice.candidate) as Finisher).revision };
}

/** Gives the time at which to look again, if nothing else would lead to that. */
export async function decide(shop: Workshop, site: TaskInHand): Promise<number | undefined> {
  const { tasks } = shop;
  if (site.task.status !== "waiting" || site.task.reason !== "candidates") return undefined;
  const step = nextStep(tasks, site.task);
  if (step.to === "wait") return step.until;
  const confirm = (_tx: Tx, task: TaskRow): void => {
    if (!Bun.deepEquals(nextStep(tasks, task), step)) throw new Overtaken();
  };
  if (step.to === "choose") {
    await adopt(shop, site, step.revision, step.choice, confirm);
    return undefined;
  }
  await change(shop, site, (tx, task) => {
    confirm(tx, task);
    updateWork(tx, task, { check: step.to === "end" ? step.check : undefined });
    if (step.to === "end") return void move(tasks, tx, task, step.state);
    if (step.to === "start") return startCandidates(tasks, tx, task);
    for (const check of comparingChecks(tx, task)) dropCheck(shop, tx, check);
    askForComparison(tasks, tx, task, step.entrants);
    announce(tasks, tx, task, task.status);
  });
  return undefined;
}
