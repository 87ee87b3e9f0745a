import { costSubject } from "../cost/subject.ts";
import type { Subject } from "../ledger/subject.ts";
import { paneSubject } from "../panes/subject.ts";
import { taskSubject } from "../tasks/subject.ts";
import type { Tasks } from "../tasks/tasks.ts";

/** Every subject, in the order in which their hooks run. */
export function createSubjects(tasks: Tasks): Subject[] {
  return [taskSubject(tasks), costSubject(tasks), paneSubject(tasks)];
}
