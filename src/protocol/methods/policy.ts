import type { MethodGroup } from "../method.ts";

/** This subject's part of `status`. */
export const policyStatus = {};

export const policyMethods = {} as const satisfies MethodGroup;
