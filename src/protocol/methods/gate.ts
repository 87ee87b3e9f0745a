import type { MethodGroup } from "../method.ts";

/** This subject's part of `status`. */
export const gateStatus = {};

export const gateMethods = {} as const satisfies MethodGroup;
