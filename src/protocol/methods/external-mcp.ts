import type { MethodGroup } from "../method.ts";

export const externalMcpMethods = {} as const satisfies MethodGroup;
