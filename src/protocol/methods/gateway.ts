import type { MethodGroup } from "../method.ts";

/** This subject's part of `status`. */
export const gatewayStatus = {};

export const gatewayMethods = {} as const satisfies MethodGroup;
