import type { Subject } from "../ledger/subject.ts";
import type { Tasks } from "../tasks/tasks.ts";

export function skillSubject(_tasks: Tasks): Subject {
  return { handlers: {} };
}
