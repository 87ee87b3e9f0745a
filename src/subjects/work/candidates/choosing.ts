// A choice that is made from outside, by the operator or their assistant.
import type { Reader } from "../../../ground/ledger/sql.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { ParsedParams } from "../../../ground/protocol/methods.ts";
import { isFinished } from "../../../ground/protocol/statuses.ts";
import { requireAsSeen } from "../../tasks/as-seen.ts";
import { candidatesOf, isCandidate } from "../../tasks/candidates.ts";
import { findTask, laneOf, type TaskRow, workOf } from "../../tasks/row.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import { pullOf } from "../forges/row.ts";
import { Overtaken, type TaskInHand } from "../heads/site.ts";
import { isBeingLanded } from "../landing/row.ts";
import { hasCommit } from "../mirror/mirror.ts";
import { newestRevision, type RevisionRow, revisionsOf } from "../revisions/row.ts";
import type { Workshop } from "../workshop.ts";
import { adopt } from "./adopting.ts";
import { nameOf } from "./explaining.ts";
import { crossingOf, finishersOf } from "./field.ts";
import { rank } from "./ranking.ts";

type Asked = ParsedParams<"task.choose"> & { by: "operator" | "assistant" };

/** The task that an id means, where a candidate's own id stands for its task. */
export function contestOf(reader: Reader, id: string): TaskRow {
  const named = findTask(reader, id);
  return isCandidate(named) ? findTask(reader, named.parent ?? "") : named;
}

function candidateNamed(reader: Reader, task: TaskRow, name: string): TaskRow {
  const candidates = candidatesOf(reader, task);
  if (candidates.length === 0) throw new ColibriError("CONFLICT", `Task ${task.id} has no candidates to choose from.`);
  const agentsOf = (one: TaskRow): unknown[] => [one.agent, laneOf(one).agent, workOf(one).escalations?.[0]?.from];
  const byAgent = candidates.filter((one) => agentsOf(one).includes(name));
  const found = byAgent.length > 0 ? byAgent : candidates.filter(({ id }) => id.startsWith(name.trim().toLowerCase()));
  const [candidate, other] = found;
  if (other) throw new ColibriError("AMBIGUOUS_ID", `${name} fits ${found.map(nameOf).join(" and ")}. Give one's id.`);
  if (candidate) return candidate;
  throw new ColibriError(
    "NOT_FOUND",
    `Task ${task.id} has no candidate ${name}. It has ${candidates.map(nameOf).join(", ")}.`,
  );
}

/** The revision that choosing a candidate would take. It throws if that cannot be done now. */
function revisionToChoose(tasks: Tasks, reader: Reader, task: TaskRow, asked: Asked): RevisionRow {
  const refuse = (why: string): ColibriError => new ColibriError("CONFLICT", why);
  const candidate = candidateNamed(reader, task, asked.candidate);
  const { status, id } = candidate;
  requireAsSeen(tasks, task, asked);
  requireAsSeen(tasks, candidate, { revision: asked.candidateRevision });
  if (!isFinished(task.status) && task.reason !== "candidates")
    throw refuse(`Task ${task.id} is ${task.status}. Wait for it, or first: colibri cancel ${task.id}`);
  if (workOf(task).unsaved)
    throw refuse(`Task ${task.id} has work that could not be saved. See: colibri show ${task.id}`);
  const isOperators = workOf(task).choice?.by === "operator" || newestRevision(reader, task.no)?.accepted_at;
  if (isOperators && asked.by === "assistant")
    throw new ColibriError(
      "FORBIDDEN",
      `The operator has decided on task ${task.id}. Changing that needs the approve scope.`,
    );
  const pull = pullOf(reader, task.no);
  for (const own of revisionsOf(reader, task.no)) {
    if (own.state === "landed") throw refuse(`Task ${task.id} has landed, so its choice stands.`);
    // The pull request of work that was rejected stays open until the forge has been told.
    if (own.state === "proposed" || pull?.state === "open" || pull?.asked)
      throw refuse(`Task ${task.id} is in a pull request. Close that first.`);
    if (isBeingLanded(reader, own)) throw refuse(`Task ${task.id} is being landed. First: colibri cancel ${task.id}`);
  }
  if (!isFinished(status))
    throw refuse(`Candidate ${id} is ${status}, and has not finished. Wait for it, or first: colibri cancel ${id}`);
  const revision = newestRevision(reader, candidate.no);
  if (!revision) throw refuse(`Candidate ${id} has handed nothing in. To have it go on: colibri retry ${id}`);
  return revision;
}

export async function choose(shop: Workshop, site: TaskInHand, asked: Asked): Promise<void> {
  const { ledger } = shop.tasks;
  const { task } = site;
  const revision = revisionToChoose(shop.tasks, ledger, task, asked);
  const candidate = candidateNamed(ledger, task, asked.candidate);
  const { choice: before, rejected } = workOf(task);
  // Choosing the same again must not undo what the task has done since.
  const isNew = revision.no > (newestRevision(ledger, task.no)?.no ?? 0);
  if (before?.candidate === candidate.id && !rejected && !isNew) return;
  if (!(await hasCommit(site.mirror, revision.head)))
    throw new ColibriError(
      "NOT_FOUND",
      `The work of candidate ${candidate.id} is no longer kept (retention.mirror_age).`,
    );
  const replaced = before && before.candidate !== candidate.id && nameOf(findTask(ledger, before.candidate));
  const { by } = asked;
  const who = by === "operator" ? "The operator" : "An assistant";
  const why = `${who} chose ${nameOf(candidate)}${replaced ? `, in place of ${replaced}` : ""}.`;
  // Only the operator's word settles what candidates disagree on.
  const ranked =
    by === "assistant" ? rank(finishersOf(ledger, candidatesOf(ledger, task)), crossingOf(ledger, task)) : [];
  const disputed = ranked.some(({ id, failing }) => id === candidate.id && failing.length > 0) || undefined;
  await adopt(shop, site, revision, { candidate: candidate.id, by, decidedBy: by, why, disputed }, (tx, now) => {
    if (revisionToChoose(shop.tasks, tx, now, asked).no !== revision.no) throw new Overtaken();
  });
}
