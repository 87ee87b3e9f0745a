import type { MethodGroup } from "../method.ts";

export const skillMethods = {} as const satisfies MethodGroup;
