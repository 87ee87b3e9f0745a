import type { Subject } from "../ledger/subject.ts";
import type { Gate } from "./gate.ts";

export function gateSubject(_gate: Gate): Subject {
  return { handlers: {} };
}
