import type { Gate } from "../../gate/gate.ts";
import type { Subject } from "../../ledger/subject.ts";

export function externalMcpSubject(_gate: Gate): Subject {
  return { handlers: {} };
}
