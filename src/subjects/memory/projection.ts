import type { MemoryStatus, ProjectionName } from "../../ground/protocol/methods/memory.ts";

export type Standing = Omit<MemoryStatus["projections"][number], "name">;

/**
 * Something derived from the records. It follows their changes after the commit, at its own pace, so it can neither
 * hold up a write nor lose one, and it can always be derived again.
 */
export interface Projection {
  readonly name: ProjectionName;
  /** Undefined when it is not configured. */
  standing(): Standing | undefined;
  /** Says that there are new changes, or new settings. It returns at once. */
  wake(): void;
  /** Starts again from the first record. Resolves once that is under way. */
  rebuild(): Promise<void>;
  /** Resolves once it has caught up, or has met a problem. */
  settled(): Promise<void>;
  stop(): Promise<void>;
}
