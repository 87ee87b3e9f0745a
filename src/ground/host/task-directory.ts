import { join } from "node:path";

/** A link of this name, beside a workspace and its home, leads to the shared files that the two are laid over. */
export const LAYER = "layer";

/** A task's files. They outlive its attempts, so a later one carries on in the same workspace and conversation. */
export interface TaskDirectory {
  root: string;
  workspace: string;
  home: string;
  /** Exists once the workspace has been checked out and set up, and holds the generation that it is at. */
  ready: string;
  /** Written when the workspace is first ready, so that whatever changed after it is the task's own doing. */
  made: string;
  /** Written as each attempt begins, so its time tells whether the machine has restarted since. */
  used: string;
  /** Exists while the workspace has branches or stashes that the work which was handed in lacks. */
  aside: string;
  /** What the provider has counted of the task's conversations, for the meter. */
  counts: string;
  /** Holds the conversation of a harness that cannot be left to keep it in its home. */
  conversation: string;
  /** Where the results of setup are kept for all tasks. */
  warm: string;
}

/** One attempt's files. Only the last four show in the sandbox. */
export interface AttemptDirectory {
  root: string;
  lock: string;
  /** Written durably before anything runs: a runner that finds it salvages the work and runs nothing. */
  started: string;
  /** Exists once the work has been saved: whatever changes in the workspace after that is not work. */
  saved: string;
  /** The process groups that the runner started, in case any outlives it. */
  groups: string;
  spool: string;
  bundle: string;
  log: string;
  control: string;
  sockets: string;
  /** Writable, and new for each attempt, so the runner can put files there without meeting a planted link. */
  scratch: string;
  /** Holds a fresh temp directory for each sandbox. */
  temp: string;
}

export const taskDirectory = (state: string, taskId: string): TaskDirectory =>
  directoryAt(state, join(state, "tasks", taskId));

/** A check's stand-in for its task's files. It holds nothing that an agent made, and goes with the attempt. */
export const checkDirectory = (state: string, attemptId: string): TaskDirectory =>
  directoryAt(state, join(attemptDirectory(state, attemptId).root, "site"));

/** A reviewer's copy of the work and its conversation, which go when its review ends. */
export const reviewDirectory = (state: string, taskId: string, site: string): TaskDirectory =>
  directoryAt(state, join(state, "tasks", taskId, `review-${site}`));

function directoryAt(state: string, root: string): TaskDirectory {
  const at = (name: string): string => join(root, name);
  return {
    root,
    workspace: at("workspace"),
    home: at("home"),
    ready: at("ready"),
    made: at("made"),
    used: at("used"),
    aside: at("aside"),
    counts: at("counts.json"),
    conversation: at("conversation"),
    warm: join(state, "warm"),
  };
}

/** An attempt's id is its task's id, a dot, and a random part. */
export function attemptDirectory(state: string, attemptId: string): AttemptDirectory {
  const root = join(state, "tasks", ...attemptId.split("."));
  const at = (name: string): string => join(root, name);
  return {
    root,
    lock: at("lock"),
    started: at("started"),
    saved: at("saved"),
    groups: at("groups"),
    spool: at("spool.jsonl"),
    bundle: at("work.bundle"),
    log: at("runner.log"),
    control: at("control"),
    sockets: at("sockets"),
    scratch: at("scratch"),
    temp: at("tmp"),
  };
}
