import type { Subject } from "../../ground/ledger/subject.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { buildReport } from "./report.ts";

export function reportSubject(tasks: Tasks): Subject {
  return { handlers: { "report.get": { read: (params) => buildReport(tasks, params) } } };
}
