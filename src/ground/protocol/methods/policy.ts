import { z } from "zod";
import { Judgement } from "../effect.ts";
import { Name, Nothing, text } from "../fields.ts";
import type { MethodGroup } from "../method.ts";

export const PolicyFile = z.object({ name: text(255), text: text(1_000_000) });
export type PolicyFile = z.infer<typeof PolicyFile>;

const AbsolutePath = z.string().max(4096).startsWith("/", "expected an absolute path");

/** This subject's part of `status`. */
export const policyStatus = {
  policy: z.object({
    hash: z.string(),
    files: z.array(z.string()).describe("The operator's files that are in force"),
    problem: z.string().optional().describe("Why the files as they stand are not the ones in force"),
  }),
};

export const policyMethods = {
  "gate.check": {
    help: "Judge a tool call by policy alone, as for a sandboxed attempt. Nothing is run or recorded",
    scopes: ["read"],
    params: z.strictObject({
      tool: Name,
      input: z.unknown(),
      workspace: AbsolutePath.default("/workspace").describe(
        "It need not exist; where it does, its links are followed",
      ),
      disposable: z.boolean().default(true).describe("False for someone's own checkout"),
      cwd: AbsolutePath.optional(),
      agent: Name.optional(),
      repo: z.string().optional().describe("A name under `[repos]`, or the absolute path of a checkout"),
      node: Name.optional(),
    }),
    result: Judgement,
  },
  "policy.get": {
    help: "Show the policy in force, the built-in part first, and the schema that it is checked against",
    scopes: ["read"],
    params: Nothing,
    result: z.object({ hash: z.string(), directory: z.string(), files: z.array(PolicyFile), schema: z.string() }),
  },
} as const satisfies MethodGroup;
