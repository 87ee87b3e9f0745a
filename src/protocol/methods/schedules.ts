import type { MethodGroup } from "../method.ts";

export const scheduleMethods = {} as const satisfies MethodGroup;
