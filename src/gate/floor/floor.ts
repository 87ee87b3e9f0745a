import type { Ground } from "../../ledger/subject.ts";

/** System 0: the deterministic floor. */
export interface Floor {
  ground: Ground;
}

export function createFloor(ground: Ground): Floor {
  return { ground };
}
