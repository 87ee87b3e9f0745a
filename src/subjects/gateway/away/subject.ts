import { removeTree } from "../../../ground/host/files.ts";
import { attemptDirectory } from "../../../ground/host/task-directory.ts";
import type { Subject } from "../../../ground/ledger/subject.ts";
import type { Place } from "../../../ground/protocol/attempt-spec.ts";
import { NOMAD } from "../../../ground/protocol/away.ts";
import { canRunHere } from "../../dispatch/routing.ts";
import { isAway } from "../../tasks/away.ts";
import { type Lane, laneOf } from "../../tasks/row.ts";
import type { Why } from "../../tasks/states.ts";
import type { Nodes } from "../nodes/nodes.ts";
import type { NomadJobs } from "../nomad/jobs.ts";
import { choosePlace } from "./choosing.ts";
import type { Leases } from "./leases.ts";
import { transferHandlers } from "./transfer.ts";

/** Attempts on other machines: which go where, their leases, and their files. */
export function awaySubject(nodes: Nodes, leases: Leases, jobs: NomadJobs): Subject {
  const { tasks } = nodes;
  const { hooks, ledger, paths } = tasks;
  const placeOf = (lane: Lane, agent: string): Place | Why | undefined =>
    canRunHere(tasks, lane, agent) ? undefined : choosePlace(nodes, lane, agent);

  hooks.elsewhere.push((lane, agent) => choosePlace(nodes, lane, agent) !== undefined);
  hooks.holds.push((lane, agent) => {
    const place = placeOf(lane, agent);
    return place && "reason" in place ? place : undefined;
  });
  hooks.launching.push((_tx, task, spec) => {
    const place = placeOf(laneOf(task), spec.agent.name);
    if (place && "id" in place) spec.place = place;
  });
  hooks.reported.push((tx, attempt, event) => {
    if (event.type !== "ended" || !isAway(attempt)) return;
    leases.close(tx, attempt, event.outcome);
    if (attempt.place === NOMAD) tx.afterCommit(() => jobs.wake());
    const unsaved = event.outcome.kind === "failed" && event.outcome.reason === "save_failed";
    if (!unsaved) tx.afterCommit(() => removeTree(attemptDirectory(paths.state, attempt.id).root));
  });

  return {
    start() {
      const live = "SELECT id FROM attempts WHERE ended_at IS NULL AND place IS NOT NULL";
      for (const { id } of ledger.all<{ id: string }>(live)) leases.follow(id);
      jobs.wake();
    },
    stop: () => leases.stop(),
    status: () => ({ nomadProblem: jobs.problem }),
    handlers: {
      ...transferHandlers(tasks),
      "attempt.renew": { read: ({ holder }, caller) => leases.renew(caller, holder).then(() => ({})) },
    },
  };
}
