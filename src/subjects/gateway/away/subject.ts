import { removeTree } from "../../../ground/host/files.ts";
import { attemptDirectory } from "../../../ground/host/task-directory.ts";
import type { RemotePlace } from "../../../ground/protocol/attempt-spec.ts";
import { NOMAD } from "../../../ground/protocol/away.ts";
import { canRunHere } from "../../dispatch/routing.ts";
import { liveAttempts } from "../../tasks/attempt-row.ts";
import { isAway } from "../../tasks/away.ts";
import type { Lifecycle, Reacting } from "../../tasks/lifecycle.ts";
import { type Lane, laneOf, nextLane } from "../../tasks/row.ts";
import type { Why } from "../../tasks/states.ts";
import type { Nodes } from "../nodes/nodes.ts";
import type { NomadJobs } from "../nomad/jobs.ts";
import { choosePlace } from "./choosing.ts";
import type { Leases } from "./leases.ts";
import { transferHandlers } from "./transfer.ts";

/** Attempts on other machines: which go where, their leases, and their files. */
export function awaySubject(
  nodes: Nodes,
  leases: Leases,
  jobs: NomadJobs,
): Reacting<"runsElsewhere" | "holds" | "launching" | "reported"> {
  const { tasks } = nodes;
  const { ledger, paths } = tasks;
  const placeOf = (lane: Lane, agent: string): RemotePlace | Why | undefined =>
    canRunHere(tasks, lane, agent) ? undefined : choosePlace(nodes, lane, agent);

  const runsElsewhere: Lifecycle["runsElsewhere"] = (lane, agent) => choosePlace(nodes, lane, agent) !== undefined;
  const holds: Lifecycle["holds"] = (lane, agent) => {
    const place = placeOf(lane, agent);
    return place && "reason" in place ? place : undefined;
  };
  const launching: Lifecycle["launching"] = (_tx, task, spec) => {
    const place = placeOf(spec.review ? nextLane(laneOf(task)) : laneOf(task), spec.agent.name);
    if (place && "id" in place) spec.place = place;
  };
  const reported: Lifecycle["reported"] = (tx, attempt, event) => {
    if (event.type !== "ended" || !isAway(attempt)) return;
    leases.close(tx, attempt, event.outcome);
    if (attempt.place === NOMAD) tx.afterCommit(() => jobs.wake());
    const unsaved = event.outcome.kind === "failed" && event.outcome.reason === "save_failed";
    if (!unsaved) tx.afterCommit(() => removeTree(attemptDirectory(paths.state, attempt.id).root));
  };

  return {
    runsElsewhere,
    holds,
    launching,
    reported,
    start() {
      for (const { id, place } of liveAttempts(ledger)) if (place !== null) leases.follow(id);
      jobs.wake();
    },
    stop: () => leases.stop(),
    status: () => ({ nomadProblem: jobs.problem }),
    handlers: {
      ...transferHandlers(tasks),
      "attempt.renew": { act: ({ holder }, caller) => leases.renew(caller, holder).then(() => ({})) },
    },
  };
}
