import type { z } from "zod";
import { attemptMethods } from "./methods/attempts.ts";
import { boardMethods } from "./methods/board.ts";
import { candidateMethods } from "./methods/candidates.ts";
import { costMethods } from "./methods/cost.ts";
import { externalMcpMethods } from "./methods/external-mcp.ts";
import { gateMethods } from "./methods/gate.ts";
import { gatewayMethods } from "./methods/gateway.ts";
import { memoryMethods } from "./methods/memory.ts";
import { operationMethods } from "./methods/operations.ts";
import { paneMethods } from "./methods/panes.ts";
import { policyMethods } from "./methods/policy.ts";
import { pullMethods } from "./methods/pulls.ts";
import { readingMethods } from "./methods/reading.ts";
import { scheduleMethods } from "./methods/schedules.ts";
import { skillMethods } from "./methods/skills.ts";
import { systemMethods } from "./methods/system.ts";
import { taskMethods } from "./methods/tasks.ts";
import { visitMethods } from "./methods/visits.ts";
import { workMethods } from "./methods/work.ts";

/** The one method table. Validation, authorisation, the client's types and the API reference all come from it. */
export const methods = {
  ...systemMethods,
  ...taskMethods,
  ...readingMethods,
  ...workMethods,
  ...candidateMethods,
  ...pullMethods,
  ...visitMethods,
  ...boardMethods,
  ...attemptMethods,
  ...paneMethods,
  ...costMethods,
  ...policyMethods,
  ...gateMethods,
  ...scheduleMethods,
  ...operationMethods,
  ...memoryMethods,
  ...gatewayMethods,
  ...skillMethods,
  ...externalMcpMethods,
};

export type MethodName = keyof typeof methods;
/** What a caller sends. */
export type Params<Name extends MethodName> = z.input<(typeof methods)[Name]["params"]>;
/** What a handler receives. */
export type ParsedParams<Name extends MethodName> = z.output<(typeof methods)[Name]["params"]>;
export type Result<Name extends MethodName> = z.output<(typeof methods)[Name]["result"]>;
