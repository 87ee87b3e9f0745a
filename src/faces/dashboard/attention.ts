import type { Approval } from "../../ground/protocol/methods/gate.ts";
import type { Status } from "../../ground/protocol/methods/system.ts";
import type { Pane } from "../../ground/protocol/pane.ts";
import { counted } from "../../ground/protocol/wording.ts";
import { type HoldUp, holdUpsOf } from "./hold-ups.ts";

/** What needs the operator. An approval is listed only if no pane stands for it. */
interface Attention {
  panes: Pane[];
  approvals: Approval[];
  holdUps: HoldUp[];
  count: number;
  /** As in `3 need attention: 2 approvals, 1 failure`. */
  summary: string;
}

function wantOf({ state, stalled, reason }: Pane): string {
  if (stalled) return "stall";
  if (state === "error") return "failure";
  return reason === "approval" || reason === "question" ? reason : "blocked agent";
}

export function attentionOf(allPanes: Pane[] = [], open: Approval[] = [], status?: Status): Attention {
  const panes = allPanes.filter(({ needsAttention }) => needsAttention);
  const ids = new Set<string | undefined>(panes.map(({ id }) => id));
  const approvals = open.filter(({ taskId }) => !ids.has(taskId));
  const holdUps = status ? holdUpsOf(status).filter(({ passes }) => !passes) : [];
  const wants = [...holdUps.map(({ kind }) => kind), ...approvals.map(() => "approval"), ...panes.map(wantOf)].sort();
  const counts = [...Map.groupBy(wants, (want) => want)].map(([want, { length }]) => counted(length, want));
  const count = wants.length;
  return {
    panes,
    approvals,
    holdUps,
    count,
    summary: `${count} ${count === 1 ? "needs" : "need"} attention: ${counts.join(", ")}`,
  };
}

/** The stop that is `step` on from place `here`, going round at the ends. `here` is negative when at none of them. */
export function nextAfter<Stop>(stops: Stop[], here: number, step: number): Stop | undefined {
  return stops.at(here < 0 ? Math.min(step, 0) : (here + step) % stops.length);
}
