import type { Reader } from "../../ground/ledger/sql.ts";
import type { Choice, Crossing, Entrant } from "../../ground/protocol/candidates.ts";
import type { DraftedPlan } from "../../ground/protocol/drafted-plan.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Opening } from "../../ground/protocol/methods/gate.ts";
import type { Reason } from "../../ground/protocol/reasons.ts";
import type { Escalation, Review } from "../../ground/protocol/review.ts";
import type { Checkpoint, Closing, LeastGrade, Revision } from "../../ground/protocol/revision.ts";
import type { Changes, Check, TaskKind, TaskStatus } from "../../ground/protocol/task.ts";

export const ID_LENGTH = 8;

export interface TaskRow {
  no: number;
  id: string;
  kind: TaskKind;
  status: TaskStatus;
  reason: Reason | null;
  detail: string | null;
  title: string;
  key: string | null;
  priority: number;
  lane: string;
  request: string;
  parent: string | null;
  agent: string | null;
  attempts: number;
  failures: number;
  live_attempt: string | null;
  conversation: string | null;
  work: string | null;
  cost_nanos: number;
  unpriced: number;
  worker: string | null;
  lease: string | null;
  due_at: number | null;
  created_at: number;
  updated_at: number;
}

/** What decides where a task can run. Tasks with equal lanes differ only in their place in line. */
export interface Lane {
  /** Who takes it: an outside worker, an agent, or no one but a sandbox. */
  by: "worker" | "agent" | "command";
  capabilities: string[];
  agent?: string;
  /** The top of the user's checkout. */
  repo?: string;
  /** What a session names in place of its agent's own, and so whose key and pauses it waits for. */
  provider?: string;
  model?: string;
  /** Set while its next attempt is a review: by whom, and what the machine must have. */
  review?: { agent: string; needs: string[] };
}

/** The rest of what was asked for. What is absent falls back to the config in force when an attempt starts. */
export interface TaskRequest {
  base?: string;
  target?: string;
  /** The package of a monorepo that it is for. */
  directory?: string;
  fromStaging?: boolean;
  author?: { name: string; email: string };
  command?: string[];
  verify?: string;
  budgetUsd?: number;
  budgetTokens?: number;
  require?: LeastGrade;
  /** Null if it is to have none, whatever its repository says. */
  reviewer?: string | null;
  /** Its agent writes a plan, and changes nothing. `verify` is then for the tasks of that plan. */
  plans?: boolean;
  /** The agent of each of its candidates, or null where routing picks it. */
  candidates?: (string | null)[];
  /** It is a candidate for its parent, or a subtask of one. */
  apart?: "candidate" | "subtask";
  maxAttempts?: number;
  timeoutSeconds?: number;
  provider?: string;
  model?: string;
  /** Its command is a routine's, which must pass the gate before each attempt. `passedFor` is that attempt. */
  routine?: { name: string; passedFor?: number; opening?: Opening };
}

/** A revision of another task whose work this one holds: `within` its own change, or else beneath its base. */
export interface Include {
  revision: number;
  within?: boolean;
}

/** A change to bring into the work: a subtask's, or that between two commits. `from` is where they forked by default. */
export type Incoming = { subtask: number } | { from?: string; to: string; byOperator?: boolean };

/** Work that is about to become a revision. */
export interface HandIn extends Closing {
  by: Revision["by"];
  /** What the repository's commit hooks have against it. */
  complaint?: string;
  /** The revision of a candidate that it is a copy of. */
  adopts?: number;
}

/** A review that has yet to end. */
export interface Reviewing {
  /** Tells it from any other review of the task, and names its directory. */
  site: string;
  conversation?: { agent: string; id: string };
  failures?: number;
  /** Set when the operator asked for it: the review that the revision had, and the reviewer that the task had. */
  before?: { review?: Review; reviewer?: string | null };
}

/** From this time on a task went on with a candidate's work, which became its revision of this number. */
export interface Adoption {
  candidate: string;
  at: number;
  revision: number;
}

/** What the task has come to so far. */
export interface Work {
  /** The newest saved commit: that of a revision, or a checkpoint. */
  head?: string;
  checkpoint?: Checkpoint;
  /** The attempt that saved `head`. */
  savedBy?: string;
  /** The workspace holds work that could not be saved, so `head` must not move under it. */
  unsaved?: boolean;
  /** See `RepoSpec`. */
  generation?: number;
  /** The user's commit beneath the work, and where its own change starts, once they are not the base that was asked for. */
  root?: string;
  base?: string;
  includes?: Include[];
  /** Tasks that it has been put on top of, though it does not depend on them. */
  after?: number[];
  /** A commit of the user's that it is to be carried over to. */
  onto?: string;
  incoming?: Incoming[];
  /** What has changed under the agent since it last ran. It is told at its next attempt, and is not woken for it. */
  news?: string[];
  /** The paths that the operator has changed on its branch. */
  byHand?: string[];
  handIn?: HandIn;
  /** Files that were in the workspace and that git left out, when it was last handed in. */
  leftOut?: string[];
  /** How its agent ended, for a task with no repository. */
  closing?: Closing;
  branch?: string;
  /** Where each of its branches was last put or seen. `next` is where one is being moved to. */
  tips?: Record<string, { at: string; next?: string }>;
  /** Its target was not among the user's branches, when last looked for. */
  targetGone?: boolean;
  /** `deleted` is its branch, `undone` its landing, and `closed` its pull request. */
  rejected?: { at: number; reason?: string; deleted?: boolean; undone?: boolean; closed?: boolean };
  /** Why it had failed, when the operator last accepted it. */
  overruled?: { reason: Reason; detail: string };
  /** How often staging has sent it back since the operator last did. */
  rounds?: number;
  /** What it last went back over: the files in conflict, or the check that failed. */
  contested?: string[];
  reviewing?: Reviewing;
  /** How often a reviewer has sent it back to this author since the operator last did. */
  objections?: number;
  escalations?: Escalation[];
  plan?: DraftedPlan;
  /** The candidates whose tests were last to be run on each other, and what came of that. */
  comparison?: { entrants: Entrant[]; crossing?: Crossing; problem?: string };
  choice?: Choice;
  /** Each choice so far, oldest first. */
  adoptions?: Adoption[];
  /** The number of the last subtask whose result the agent has been given. */
  collected?: number;
  changes?: Changes;
  check?: Check;
  exitCode?: number;
}

let lastLane: { text: string; lane: Lane } | undefined;

/** Neighbours mostly share their lane, so the last one is kept. */
export function laneOf({ lane: text }: Pick<TaskRow, "lane">): Readonly<Lane> {
  if (lastLane?.text !== text) lastLane = { text, lane: JSON.parse(text) };
  return lastLane.lane;
}

export const requestOf = (task: Pick<TaskRow, "request">): TaskRequest => JSON.parse(task.request);
export const workOf = (task: TaskRow): Work => (task.work === null ? {} : JSON.parse(task.work));

/** Where a task's own change starts. It is empty for a task with no repository. */
export const baseOf = (task: TaskRow): string => workOf(task).base ?? requestOf(task).base ?? "";
export const rootOf = (task: TaskRow): string => workOf(task).root ?? requestOf(task).base ?? "";

/** Whether its work has been handed in, and the verdict on it is still to come. */
export const isBeingChecked = ({ kind, status, live_attempt }: TaskRow): boolean =>
  status === "started" && live_attempt === null && kind !== "board";

/** Whether its work has passed its check, and a reviewer's verdict is still to come. */
export const isBeingReviewed = (task: TaskRow): boolean => laneOf(task).review !== undefined;

/** What a lane's next attempt needs. */
export function nextLane(lane: Lane): Lane {
  const { review, repo } = lane;
  return review ? { by: "agent", agent: review.agent, capabilities: review.needs, repo } : lane;
}

/** The agent that a task is with: its reviewer while it is owed a review, and otherwise its last author. */
export const agentOf = (task: TaskRow): string | null => laneOf(task).review?.agent ?? task.agent;

/** Equal lanes must give equal text, and `by` comes first so that the index groups by it. */
export function encodeLane({ by, capabilities, agent, repo, provider, model, review }: Lane): string {
  return JSON.stringify({ by, capabilities: [...new Set(capabilities)].sort(), agent, repo, provider, model, review });
}

export function taskByNo(reader: Reader, no: number): TaskRow {
  const task = reader.get<TaskRow>("SELECT * FROM tasks WHERE no = ?", no);
  if (!task) throw new ColibriError("INTERNAL", `Task number ${no} is missing from the ledger.`);
  return task;
}

export const taskWithId = (reader: Reader, id: string): TaskRow | undefined =>
  reader.get("SELECT * FROM tasks WHERE id = ?", id);

/** Finds a task by its id or a unique prefix of it. */
export function findTask(reader: Reader, idOrPrefix: string): TaskRow {
  const prefix = idOrPrefix.trim().toLowerCase();
  const [task, other] =
    prefix.length === ID_LENGTH
      ? [taskWithId(reader, prefix)]
      : reader.all<TaskRow>("SELECT * FROM tasks WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2", prefix);
  if (!task) throw new ColibriError("NOT_FOUND", `No task has the id ${idOrPrefix}. See: colibri list-tasks`);
  if (other) {
    throw new ColibriError("AMBIGUOUS_ID", `${idOrPrefix} fits both ${task.id} and ${other.id}. Give more of the id.`);
  }
  return task;
}

export function descriptionOf(reader: Reader, task: TaskRow): string {
  return reader.get<{ text: string }>("SELECT text FROM task_descriptions WHERE task = ?", task.no)?.text ?? "";
}

/** The task in words, as its agent is given it. */
export function promptOf(reader: Reader, task: TaskRow): string {
  const description = descriptionOf(reader, task);
  return task.kind === "session" ? description : `${task.title}\n\n${description}`.trim();
}
