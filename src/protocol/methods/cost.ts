import { z } from "zod";
import { Done, Name } from "../fields.ts";
import type { MethodGroup } from "../method.ts";

/** This subject's part of `status`. */
export const costStatus = {
  costMode: z.enum(["fast", "smart", "max"]),
};

export const costMethods = {
  "meter.admit": {
    help: "Record a model call before it goes out. A `usage` event settles it",
    scopes: ["runner"],
    params: z.strictObject({
      callId: Name,
      model: Name,
      inputTokens: z.int().nonnegative().describe("An upper bound"),
      outputTokens: z.int().nonnegative().describe("An upper bound"),
    }),
    result: Done,
  },
} as const satisfies MethodGroup;
