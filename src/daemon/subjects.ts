import { createCost } from "../cost/cost.ts";
import { costSubject } from "../cost/subject.ts";
import { createFloor } from "../gate/floor/floor.ts";
import { policySubject } from "../gate/floor/subject.ts";
import { createGate } from "../gate/gate.ts";
import { gateSubject } from "../gate/subject.ts";
import { Leases } from "../gateway/away/leases.ts";
import { awaySubject } from "../gateway/away/subject.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { nodeDestinations } from "../gateway/nodes/destinations.ts";
import { Nodes } from "../gateway/nodes/nodes.ts";
import { NomadJobs } from "../gateway/nomad/jobs.ts";
import { gatewaySubject } from "../gateway/subject.ts";
import type { Subject } from "../ledger/subject.ts";
import { memorySubject } from "../memory/subject.ts";
import { operationSubject } from "../operations/subject.ts";
import { paneSubject } from "../panes/subject.ts";
import { scheduleSubject } from "../schedules/subject.ts";
import { skillSubject } from "../skills/subject.ts";
import { holdSubject } from "../tasks/holds/subject.ts";
import { taskSubject } from "../tasks/subject.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { externalMcpSubject } from "./external-mcp/subject.ts";
import { keepAwake } from "./keep-awake.ts";
import { nodePlacement } from "./node-placement.ts";
import { nomadPlacement } from "./nomad-placement.ts";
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
