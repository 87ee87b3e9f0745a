import type { Reader } from "../../../ground/ledger/sql.ts";
import { WHOLE_CHECK } from "../../../ground/protocol/evidence-wording.ts";
import type { Check } from "../../../ground/protocol/task.ts";
import type { TaskRow } from "../../tasks/row.ts";
import { taskByNo } from "../../tasks/row.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import { verifyOf } from "../../tasks/view.ts";
import { checkKey } from "../checks/queue.ts";
import type { Trial } from "../checks/running.ts";
import { runCheck, UnfinishedCheck } from "../checks/running.ts";
import { mirrorOf, treeOf } from "../mirror/mirror.ts";
import type { RevisionRow } from "../revisions/row.ts";
import { checkOn, includedIn } from "../revisions/row.ts";
import type { Workshop } from "../workshop.ts";
import type { Misfit, Stack, StackEntry } from "./stack.ts";
import { stackUp } from "./stack.ts";

export interface Proof extends Stack {
  /** The entries at the top that no check has seen, since work that is excused from its check is among them. */
  unchecked: StackEntry[];
}

export interface Request extends Pick<Trial, "purpose" | "since" | "checking"> {
  repo: string;
  /** The target's commit. */
  onto: string;
  revisions: RevisionRow[];
  earlier?: StackEntry[];
  /** Says that a revision is already known not to fit on a commit. */
  known?(revision: RevisionRow, onto: string): Partial<Misfit> | undefined;
}

/** One check that the stack must pass, from the first entry that asks for it. */
interface Demand {
  task: TaskRow;
  command: string;
  first: number;
}

/** Thrown when a check fails on the target alone, though it passed before: nobody's work is to blame for that. */
export class BrokenTarget extends Error {}

/** The operator accepted it though its check fails, so that check cannot be held against it. */
export const isExcused = (revision: RevisionRow): boolean =>
  revision.accepted_at !== null && !!checkOn(revision)?.exitCode;

/** The excused work beneath a revision, whose check passes again with it. */
function mendedBy(reader: Reader, revision: RevisionRow): number[] {
  const check = checkOn(revision);
  const isMended = (one: RevisionRow): boolean => isExcused(one) && checkOn(one)?.command === check?.command;
  return check?.exitCode === 0
    ? includedIn(reader, revision)
        .filter(isMended)
        .map(({ no }) => no)
    : [];
}

/** Excused work goes late, with what builds on it, and last if nothing mends it, so that all the rest is still checked. */
function excusedLast(reader: Reader, revisions: RevisionRow[]): RevisionRow[] {
  const excused = new Set(revisions.filter(isExcused).map(({ no }) => no));
  if (excused.size === 0) return revisions;
  const mended = new Set(revisions.flatMap((revision) => mendedBy(reader, revision)));
  const lateness = ({ no }: RevisionRow): number => (excused.has(no) ? (mended.has(no) ? 1 : 2) : 0);
  const ranks = new Map(revisions.map((one) => [one, Math.max(...[one, ...includedIn(reader, one)].map(lateness))]));
  return revisions.toSorted((a, b) => (ranks.get(a) ?? 0) - (ranks.get(b) ?? 0));
}

/** The entries on which a check must pass: all the excused work up to there has been mended. */
function checkable(reader: Reader, entries: StackEntry[]): StackEntry[] {
  const failing = new Set<number>();
  return entries.filter(({ revision }) => {
    if (isExcused(revision)) failing.add(revision.no);
    else if (failing.size > 0) for (const no of mendedBy(reader, revision)) failing.delete(no);
    return failing.size === 0;
  });
}

function demandsOn(tasks: Tasks, entries: StackEntry[]): Demand[] {
  const demands = new Map<string, Demand>();
  for (const [first, { revision }] of entries.entries()) {
    const task = taskByNo(tasks.ledger, revision.task);
    const command = verifyOf(tasks, task);
    if (command !== undefined) demands.getOrInsert(checkKey(tasks, task, command, ""), { task, command, first });
  }
  return [...demands.values()];
}

/**
 * Stacks revisions on their target, and checks the whole with each of their checks. When one fails, it finds by
 * halving the first entry with which it does, leaves that out, and starts again. What it gives has passed.
 */
export async function prove(shop: Workshop, request: Request, signal: AbortSignal): Promise<Proof> {
  const { tasks } = shop;
  const { repo, onto, purpose, since, checking } = request;
  const mirror = mirrorOf(tasks.paths, repo);
  const revisions = excusedLast(tasks.ledger, request.revisions);
  const failures = new Map<number, Check>();
  const known = (revision: RevisionRow, top: string): Partial<Misfit> | undefined =>
    failures.has(revision.no) ? { check: failures.get(revision.no) } : request.known?.(revision, top);
  const run = async (
    demand: Demand,
    { commit: head, tree }: Pick<StackEntry, "commit" | "tree">,
    root = onto,
    suspects?: string[],
  ): Promise<Check> => {
    const { task, command } = demand;
    try {
      return await runCheck(shop, { task, command, purpose, root, head, tree, since, checking, suspects }, signal);
    } catch (error) {
      if (!(error instanceof UnfinishedCheck && error.asFailure) || head === root) throw error;
      // Two changes can break setup between them. This throws if the target has the same trouble by itself.
      await passesOn(demand, root, root);
      return error.asFailure;
    }
  };
  const passesOn = async (demand: Demand, commit: string, root: string): Promise<boolean> =>
    (await run(demand, { commit, tree: await treeOf(mirror, commit) }, root)).exitCode === 0;

  for (let { earlier } = request; ; ) {
    const stack = await stackUp(shop, mirror, onto, revisions, { earlier, known });
    earlier = stack.entries;
    const added = stack.entries.filter(({ present }) => !present);
    const entries = checkable(tasks.ledger, added);
    const top = entries.at(-1);
    const proof = { ...stack, unchecked: top ? added.slice(added.indexOf(top) + 1) : added };
    const demands = demandsOn(tasks, entries);
    if (!top || demands.length === 0) return proof;
    const results = await Promise.all(demands.map((demand) => run(demand, top)));
    const failing = results.findIndex(({ exitCode }) => exitCode !== 0);
    const [demand, atTop] = [demands[failing], results[failing]];
    if (!demand || !atTop) return proof;

    let [low, high, check] = [demand.first, entries.length - 1, atTop];
    const suspects = atTop.evidence?.newlyFail?.names ?? [WHOLE_CHECK];
    while (low < high) {
      const middle = (low + high) >> 1;
      const result = await run(demand, entries[middle] as StackEntry, onto, suspects);
      if (result.exitCode === 0) low = middle + 1;
      else [high, check] = [middle, result];
    }
    const { revision } = entries[low] as StackEntry;
    const suspect = purpose === "staging" && low === demand.first;
    if (suspect && !(await passesOn(demand, onto, onto)) && (await passesOn(demand, revision.base, revision.root))) {
      throw new BrokenTarget(`The target fails \`${demand.command}\` by itself.`);
    }
    failures.set(revision.no, check);
  }
}
