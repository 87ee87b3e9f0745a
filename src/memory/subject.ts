import type { Cost } from "../cost/cost.ts";
import type { Subject } from "../ledger/subject.ts";
import type { Tasks } from "../tasks/tasks.ts";

export function memorySubject(_tasks: Tasks, _cost: Cost): Subject {
  return { handlers: {} };
}
