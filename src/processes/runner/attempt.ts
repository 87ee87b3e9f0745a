import type { Link } from "../../ground/client/link.ts";
import type { AttemptDirectory, TaskDirectory } from "../../ground/host/task-directory.ts";
import type { AttemptEvent, Outcome } from "../../ground/protocol/attempt-event.ts";
import type { AttemptSpec } from "../../ground/protocol/attempt-spec.ts";
import type { Reason } from "../../ground/protocol/reasons.ts";
import type { Inbox } from "./inbox.ts";

/** The attempt that this runner owns, as each of its parts sees it. */
export interface Attempt {
  id: string;
  spec: AttemptSpec;
  task: TaskDirectory;
  directory: AttemptDirectory;
  /** The daemon, with the runner's scope. Calls wait while it is away. */
  daemon: Link;
  /** Opens a further link, with the agent's scope. */
  openAgentLink(): Link;
  inbox: Inbox;
  emit(event: AttemptEvent): void;
  /** Called after each event. */
  onEvent?: () => void;
  /** Resolves once the daemon has recorded every event so far. */
  flushed(): Promise<void>;
  /** Ends the attempt early with this outcome. Its work is still saved. The first call wins. */
  interrupt(outcome: Outcome): void;
  /** Aborts, with an `Ending` as its reason, on `interrupt`. */
  signal: AbortSignal;
}

/** Thrown to end an attempt with an outcome other than done. */
export class Ending extends Error {
  readonly outcome: Outcome;

  constructor(outcome: Outcome) {
    super("detail" in outcome ? outcome.detail : outcome.kind);
    this.outcome = outcome;
  }
}

export function failure(reason: Reason, detail: string, passing?: boolean): Ending {
  return new Ending({ kind: "failed", reason, detail, passing });
}
