import type { MethodGroup } from "../method.ts";

export const operationMethods = {} as const satisfies MethodGroup;
