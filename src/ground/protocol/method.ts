import type { ZodType } from "zod";
import type { Scope } from "./scopes.ts";

export interface Method {
  help: string;
  /** A caller needs any one of these. */
  scopes: readonly Scope[];
  params: ZodType;
  result: ZodType;
}

export type MethodGroup = Record<string, Method>;
