import type { Subject } from "../../ground/ledger/subject.ts";
import { createCost } from "../../subjects/cost/cost.ts";
import { costSubject } from "../../subjects/cost/subject.ts";
import { holdSubject } from "../../subjects/dispatch/subject.ts";
import { createFloor } from "../../subjects/gate/floor/floor.ts";
import { policySubject } from "../../subjects/gate/floor/subject.ts";
import { createGate } from "../../subjects/gate/gate.ts";
import { gateSubject } from "../../subjects/gate/subject.ts";
import { Leases } from "../../subjects/gateway/away/leases.ts";
import { awaySubject } from "../../subjects/gateway/away/subject.ts";
import type { Gateway } from "../../subjects/gateway/gateway.ts";
import { nodeDestinations } from "../../subjects/gateway/nodes/destinations.ts";
import { Nodes } from "../../subjects/gateway/nodes/nodes.ts";
import { NomadJobs } from "../../subjects/gateway/nomad/jobs.ts";
import { gatewaySubject } from "../../subjects/gateway/subject.ts";
import { memorySubject } from "../../subjects/memory/subject.ts";
import { paneSubject } from "../../subjects/panes/subject.ts";
import { scheduleSubject } from "../../subjects/schedules/subject.ts";
import { skillSubject } from "../../subjects/skills/subject.ts";
import { taskSubject } from "../../subjects/tasks/subject.ts";
import type { Tasks } from "../../subjects/tasks/tasks.ts";
import { externalMcpSubject } from "./external-mcp/subject.ts";
import { keepAwake } from "./keep-awake.ts";
import { nodePlacement } from "./node-placement.ts";
import { nomadPlacement } from "./nomad-placement.ts";
import { operationSubject } from "./operations.ts";
import type { Placement } from "./placement.ts";

/** Every subject, in the order in which their hooks run, and the other machines on which they can start runners. */
export function createSubjects(tasks: Tasks, gateway: Gateway): { subjects: Subject[]; placements: Placement[] } {
  const cost = createCost(tasks);
  const floor = createFloor(tasks);
  const gate = createGate(tasks, floor, cost);
  const nodes = new Nodes(gateway, gate);
  const leases = new Leases(gateway, tasks);
  const jobs = new NomadJobs(leases);
  const subjects = [
    taskSubject(tasks),
    holdSubject(tasks),
    keepAwake(tasks),
    costSubject(cost),
    policySubject(floor),
    gateSubject(gate),
    paneSubject(tasks),
    scheduleSubject(tasks),
    operationSubject(tasks, () => nodeDestinations(nodes)),
    memorySubject(tasks, cost),
    gatewaySubject(nodes),
    awaySubject(nodes, leases, jobs),
    skillSubject(tasks),
    externalMcpSubject(gate),
  ];
  return { subjects, placements: [nodePlacement(nodes, leases), nomadPlacement(jobs, leases)] };
}
