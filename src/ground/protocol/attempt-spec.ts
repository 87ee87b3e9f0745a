import type { AgentSpec } from "./agent-spec.ts";
import type { Entrant } from "./candidates.ts";
import type { DraftedPlan } from "./drafted-plan.ts";
import type { GateSpec } from "./methods/gate.ts";
import type { VisitSpec } from "./methods/visits.ts";
import type { Checkpoint, LeastGrade } from "./revision.ts";
import type { Task } from "./task.ts";

/** The ref under which a bundle holds the head of the work. */
export const WORK_REF = "refs/colibri/work";

/** Ends the message of a checkpoint's commit, so that none is ever taken into history. */
export const CHECKPOINT_TRAILER = "Colibri-Checkpoint";

/** Who commits for a user whose git has no name. */
export const DEFAULT_AUTHOR = { name: "Colibri", email: "colibri@localhost" };

/** What an attempt is for. */
export type Role = "work" | "check" | "review" | "visit";

/** Everything a runner needs to carry out one attempt. It names keys by their variable and never holds one. */
export interface AttemptSpec {
  taskId: string;
  title: string;
  /** Counts the task's attempts at work from 1. A check has the number of the last. */
  number: number;
  /** The task in words, given to the agent when its conversation starts. */
  prompt: string;
  /** What has happened since the task was set, for an agent that does not have the conversation. */
  recap?: string;
  /** What has changed in the workspace since the agent last ran. */
  news?: string;
  /** The agent stays up between turns until it is stopped. */
  longLived: boolean;
  /** The conversation that an earlier attempt left, to be resumed. */
  conversation?: string;
  agent: AgentSpec;
  repo?: RepoSpec;
  /** The check that will judge the work. */
  verify?: string;
  require?: LeastGrade;
  /** Set when the attempt's role is to check: it runs this on `repo.head` in a fresh workspace, and nothing else. */
  check?: CheckSpec;
  /** Set when its role is to review `repo.head`, in a copy that is thrown away. `prompt` is then the case to judge. */
  review?: ReviewSpec;
  /** Set when its work is to write a plan. Nothing in its workspace is then saved. */
  plan?: PlanSpec;
  /** Set when its role is to host a person's terminal. `before` is what the task goes back to, unless it is to go on. */
  visit?: VisitSpec & { before?: Pick<Task, "status" | "reason" | "detail"> };
  gate?: GateSpec;
  limits: Limits;
  timeoutMs?: number;
  /** `preferred` runs unconfined on a machine that has no sandbox. */
  sandbox: "required" | "preferred" | "none";
  /** Host paths that must not show in the sandbox, even beneath a directory that does. */
  hidden: string[];
  /** Further host paths to show, read-only. */
  mounts: string[];
  env: Record<string, string>;
  /** Set when the attempt runs on another machine than the daemon's. Its runner puts its own paths in this spec. */
  place?: RemotePlace;
}

/**
 * A revision's own check, that of several on top of their target, the search for lines that no test would miss, or the
 * runs of candidates' tests on each other.
 */
export type CheckPurpose = "revision" | "staging" | "landing" | "marks" | "candidates";

export interface CheckSpec {
  /** Empty when only the commit hooks are to run. */
  command: string;
  purpose: CheckPurpose;
  /** For each run of the command, of which a check may make several. */
  timeoutMs: number;
  /** The repository's `tests` and `marking_time`. */
  tests: string[];
  markingMs: number;
  /** Failures that need not be repeated, since they have been on a commit that holds this one. */
  suspects?: string[];
  /** The candidates to compare, and their task in words. */
  contest?: { entrants: Entrant[]; asked: string };
}

export interface ReviewSpec extends Pick<CheckSpec, "timeoutMs" | "tests" | "markingMs"> {
  /** Names the reviewer's own workspace and home, which last from one attempt at this review to the next. */
  site: string;
  round: number;
  /** The failing tests of the last objection, as patches, so that it need not write them again. */
  earlierTests: string[];
}

export interface PlanSpec {
  /** The user's own check, as a task would name it. `inherited` means that the config gives it. */
  check?: { command: string; inherited: boolean };
  /** The tasks of the plan that it last handed in. */
  earlier?: DraftedPlan["tasks"];
}

export interface RemotePlace {
  /** A node's id, or `nomad`. */
  id: string;
  name: string;
  /** The capabilities that the machine must have. */
  needs: string[];
  /** How long the runner may go on without word from the daemon. */
  leaseMs: number;
}

export interface RepoSpec {
  /** Colibri's bare mirror, which the workspace borrows objects from. */
  mirror: string;
  /** The user's own commit beneath the work. Only this is trusted with setup's credentials. */
  base: string;
  /** Where the task's own change starts, if it builds on other work: `base` with that work in it. */
  from?: string;
  /** The work saved so far, where a new workspace starts in place of the base. */
  head?: string;
  /** Set when `head` is a checkpoint. */
  checkpoint?: Checkpoint;
  /** Counts the times that `head` was changed outside the workspace. One with an older count must follow it. */
  generation?: number;
  branch: string;
  /** The user's branch that the work is meant for. */
  target?: string;
  /** The package of a monorepo that the agent or command starts in. */
  directory?: string;
  /** It is a candidate's, so its sandboxes may read nothing of the mirror that its own commits do not reach. */
  apart?: boolean;
  /** Further commits that a check reads. */
  others?: string[];
  /** Tests that have been seen to fail and then pass. */
  flaky?: string[];
  author: { name: string; email: string };
  /**
   * Set when the checkout's commit hooks are to run. `message` is the one that the work had when last handed in, or for
   * a check the one to try. With `messageOnly`, `pre-commit` is left out.
   */
  hooks?: { message?: string; everyCommit: boolean; messageOnly?: boolean };
  setup?: SetupSpec;
  /** The user's checkout, and the untracked paths to copy from it. */
  source: string;
  copy: string[];
  /** By name, a port on the host's loopback or the path of a socket. */
  forward: Record<string, number | string>;
  services: Record<string, ServiceSpec>;
}

export interface SetupSpec {
  command: string;
  inputs: string[];
  /** Credentials, by the name of their variable or the path of their file. */
  env: string[];
  files: string[];
}

export interface ServiceSpec {
  command: string;
  ready?: string;
}

/** Sizes are in bytes. */
export interface Limits {
  memory: number;
  processes: number;
  disk: number;
  /** With less free disk space than this, the attempt is parked while its work can still be saved. */
  diskFloor: number;
}

/** Whether an attempt works in a directory of its own, and leaves its task's workspace and conversation alone. */
export const hasOwnFiles = ({ check, repo, review }: AttemptSpec): boolean => Boolean(review ?? (check && repo));

/** The commits that a workspace may need. */
export function commitsOf({ base, from, head, checkpoint, others = [] }: RepoSpec): string[] {
  const { head: own, index, branches = {}, stashes = [] } = checkpoint ?? {};
  return [base, from, head, own, index, ...Object.values(branches), ...stashes, ...others].flatMap(
    (commit) => commit ?? [],
  );
}
