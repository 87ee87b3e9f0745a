import type { Subject } from "../../ground/ledger/subject.ts";
import { boardSubject } from "../../subjects/board/subject.ts";
import type { Cost } from "../../subjects/cost/cost.ts";
import { createCost } from "../../subjects/cost/cost.ts";
import { costSubject } from "../../subjects/cost/subject.ts";
import { inventorySubject } from "../../subjects/dispatch/inventory.ts";
import { dispatchSubject } from "../../subjects/dispatch/subject.ts";
import { createFloor } from "../../subjects/gate/floor/floor.ts";
import { policySubject } from "../../subjects/gate/floor/subject.ts";
import { createGate } from "../../subjects/gate/gate.ts";
import { judgePaths } from "../../subjects/gate/paths.ts";
import { gateSubject } from "../../subjects/gate/subject.ts";
import { Leases } from "../../subjects/gateway/away/leases.ts";
import { awaySubject } from "../../subjects/gateway/away/subject.ts";
import type { Gateway } from "../../subjects/gateway/gateway.ts";
import { nodeDestinations } from "../../subjects/gateway/nodes/destinations.ts";
import { Nodes } from "../../subjects/gateway/nodes/nodes.ts";
import { NomadJobs } from "../../subjects/gateway/nomad/jobs.ts";
import { gatewaySubject } from "../../subjects/gateway/subject.ts";
import { intakeDraft } from "../../subjects/intake/drafts.ts";
import { intakeSubject } from "../../subjects/intake/subject.ts";
import { memorySubject } from "../../subjects/memory/subject.ts";
import type { Destination } from "../../subjects/notices/destinations.ts";
import { configuredDestinations } from "../../subjects/notices/destinations.ts";
import { undelivered } from "../../subjects/notices/outbox.ts";
import { noticeSubject } from "../../subjects/notices/subject.ts";
import { paneSubject } from "../../subjects/panes/subject.ts";
import { reportSubject } from "../../subjects/report/subject.ts";
import { retentionSubject } from "../../subjects/retention/subject.ts";
import { scheduleSubject } from "../../subjects/schedules/subject.ts";
import { skillSubject } from "../../subjects/skills/subject.ts";
import { taskSubject } from "../../subjects/tasks/subject.ts";
import type { Tasks } from "../../subjects/tasks/tasks.ts";
import { visitSubject } from "../../subjects/visits/subject.ts";
import { overlapSubject } from "../../subjects/work/staging/overlaps.ts";
import { workSubject } from "../../subjects/work/subject.ts";
import { externalMcpSubject } from "./external-mcp/subject.ts";
import { keepAwake } from "./keep-awake.ts";
import { metricsSubject } from "./metrics.ts";
import { nodePlacement } from "./node-placement.ts";
import { nomadPlacement } from "./nomad-placement.ts";
import type { Placement } from "./placement.ts";
import { resting } from "./resting.ts";
import { restoreSubject } from "./restored.ts";
import type { systemSubject } from "./system.ts";

/** The subjects that the lifecycle calls by name. */
export interface Reactors {
  system: ReturnType<typeof systemSubject>;
  dueTimes: ReturnType<typeof taskSubject>;
  dispatch: ReturnType<typeof dispatchSubject>;
  awake: ReturnType<typeof keepAwake>;
  resting: ReturnType<typeof resting>;
  cost: ReturnType<typeof costSubject>;
  gate: ReturnType<typeof gateSubject>;
  panes: ReturnType<typeof paneSubject>;
  schedules: ReturnType<typeof scheduleSubject>;
  work: ReturnType<typeof workSubject>;
  overlaps: ReturnType<typeof overlapSubject>;
  visits: ReturnType<typeof visitSubject>;
  retention: ReturnType<typeof retentionSubject>;
  metrics: ReturnType<typeof metricsSubject>;
  memory: ReturnType<typeof memorySubject>;
  away: ReturnType<typeof awaySubject>;
}

/** Every subject, in the order in which they start, and the other machines on which they can start runners. */
export function createSubjects(
  tasks: Tasks,
  gateway: Gateway,
  cost: Cost = createCost(tasks),
): { subjects: Omit<Reactors, "system"> & Record<string, Subject>; placements: Placement[] } {
  const floor = createFloor(tasks);
  const gate = createGate(tasks, floor, cost);
  const nodes = new Nodes(gateway, gate);
  const leases = new Leases(gateway, tasks);
  const jobs = new NomadJobs(leases);
  const destinations = (): Destination[] => [
    ...configuredDestinations(tasks.config.current, tasks.clock),
    ...nodeDestinations(nodes),
  ];
  const subjects = {
    dueTimes: taskSubject(tasks),
    intake: intakeSubject(tasks, cost),
    board: boardSubject(tasks),
    dispatch: dispatchSubject(tasks),
    awake: keepAwake(tasks),
    resting: resting(tasks),
    cost: costSubject(cost),
    policy: policySubject(floor),
    gate: gateSubject(gate),
    panes: paneSubject(tasks),
    schedules: scheduleSubject(tasks),
    restore: restoreSubject(tasks),
    work: workSubject(
      tasks,
      (task, changed) => judgePaths(gate, task, changed),
      (intake) => intakeDraft(tasks, intake),
    ),
    overlaps: overlapSubject(tasks),
    visits: visitSubject(tasks),
    report: reportSubject(cost, undelivered),
    notices: noticeSubject(cost, destinations),
    retention: retentionSubject(tasks),
    inventory: inventorySubject(tasks),
    metrics: metricsSubject(tasks),
    memory: memorySubject(tasks, cost),
    gateway: gatewaySubject(nodes, leases),
    away: awaySubject(nodes, leases, jobs),
    skills: skillSubject(tasks),
    externalMcp: externalMcpSubject(gate),
  };
  return { subjects, placements: [nodePlacement(nodes, leases), nomadPlacement(jobs, leases)] };
}
