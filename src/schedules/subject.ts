import type { Gate } from "../gate/gate.ts";
import type { Subject } from "../ledger/subject.ts";
import type { Tasks } from "../tasks/tasks.ts";

export function scheduleSubject(_tasks: Tasks, _gate: Gate): Subject {
  return { handlers: {} };
}
