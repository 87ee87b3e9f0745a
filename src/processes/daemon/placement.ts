import type { RemotePlace } from "../../ground/protocol/attempt-spec.ts";

/** Somewhere that runners can be started. */
export interface Placement {
  /** Whether an attempt with this place, or with none, is to run here. */
  takes(place: RemotePlace | undefined): boolean;
  /** Starts a runner for the attempt. Doing so twice is harmless: only one can hold the attempt's lock. */
  launch(attemptId: string): void;
  /** Whether a runner for the attempt is starting or running. */
  isAlive(attemptId: string): boolean;
  /** The last words of a runner that could not start. */
  lastError(attemptId: string): string;
}
