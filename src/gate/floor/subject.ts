import type { Subject } from "../../ledger/subject.ts";
import type { Floor } from "./floor.ts";

export function policySubject(_floor: Floor): Subject {
  return { handlers: {} };
}
