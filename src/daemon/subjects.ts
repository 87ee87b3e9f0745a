import { createCost } from "../cost/cost.ts";
import { costSubject } from "../cost/subject.ts";
import { createFloor } from "../gate/floor/floor.ts";
import { policySubject } from "../gate/floor/subject.ts";
import { createGate } from "../gate/gate.ts";
import { gateSubject } from "../gate/subject.ts";
import type { Gateway } from "../gateway/gateway.ts";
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

/** Every subject, in the order in which their hooks run. */
export function createSubjects(tasks: Tasks, gateway: Gateway): Subject[] {
  const cost = createCost(tasks);
  const floor = createFloor(tasks);
  const gate = createGate(tasks, floor, cost);
  return [
    taskSubject(tasks),
    holdSubject(tasks),
    keepAwake(tasks),
    costSubject(cost),
    policySubject(floor),
    gateSubject(gate),
    paneSubject(tasks),
    scheduleSubject(tasks),
    operationSubject(tasks),
    memorySubject(tasks, cost),
    gatewaySubject(gateway),
    skillSubject(tasks),
    externalMcpSubject(gate),
  ];
}
