import type { MethodGroup } from "../method.ts";

/** This subject's part of `status`. */
export const memoryStatus = {};

export const memoryMethods = {} as const satisfies MethodGroup;
