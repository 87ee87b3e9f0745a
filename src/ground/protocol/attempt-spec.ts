import type { AgentSpec } from "./agent-spec.ts";
import type { GateSpec } from "./methods/gate.ts";

/** The ref under which a bundle holds the head of the work. */
export const WORK_REF = "refs/colibri/work";

/** Who commits for a user whose git has no name. */
export const DEFAULT_AUTHOR = { name: "Colibri", email: "colibri@localhost" };

/** Everything a runner needs to carry out one attempt. It names keys by their variable and never holds one. */
export interface AttemptSpec {
  taskId: string;
  title: string;
  /** Counts the task's attempts from 1. */
  number: number;
  /** The task in words, given to the agent when its conversation starts. */
  prompt: string;
  /** The agent stays up between turns until it is stopped. */
  longLived: boolean;
  /** The conversation that an earlier attempt left, to be resumed. */
  conversation?: string;
  agent: AgentSpec;
  repo?: RepoSpec;
  verify?: string;
  /** A failed check will not go back to the agent, so it is worth trying on the base. */
  lastTry: boolean;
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
  place?: Place;
}

export interface Place {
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
  /** The user's commit that the task was submitted on. */
  base: string;
  /** The work saved so far, where a new workspace starts in place of the base. */
  head?: string;
  /** Commits to merge in before the agent starts, unless the workspace has them already. */
  merge: string[];
  branch: string;
  author: { name: string; email: string };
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

/** The commits that a workspace may need. */
export const commitsOf = ({ base, head, merge }: RepoSpec): string[] => [base, ...(head ? [head] : []), ...merge];
