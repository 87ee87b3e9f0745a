/** Somewhere that runners can be started. */
export interface Placement {
  /** Whether this attempt is to run here. */
  takes(attemptId: string): boolean;
  /** Starts a runner for the attempt. Doing so twice is harmless: only one can hold the attempt's lock. */
  launch(attemptId: string): void;
  /** Whether a runner for the attempt is starting or running. */
  isAlive(attemptId: string): boolean;
  /** The last words of a runner that could not start. */
  lastError(attemptId: string): string;
}
