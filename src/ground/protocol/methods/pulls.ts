import { z } from "zod";
import { Name } from "../fields.ts";
import type { MethodGroup } from "../method.ts";
import { workMethods } from "./work.ts";

export const Pull = z.object({
  taskId: z.string(),
  title: z.string().describe("The task's"),
  repo: z.string(),
  url: z.string(),
  branch: z.string().describe("On the remote"),
  base: z.string(),
  revision: z.number().optional().describe("The revision that it holds"),
  rounds: z.number().describe("How often it has sent its task back"),
  problem: z.string().optional().describe("Why it waits for the operator"),
});
export type Pull = z.infer<typeof Pull>;

const { params, result } = workMethods["landing.start"];

export const pullMethods = {
  "pull.open": {
    help: "Open or update a pull request for each of these tasks, with its own change and nothing else",
    scopes: ["admin"],
    params: params.extend({
      remote: Name.optional().describe("Where to push; the target's own remote by default"),
      draft: z.boolean().optional(),
    }),
    result,
  },
  "pull.list": {
    help: "List the open pull requests that Colibri follows",
    scopes: ["read"],
    params: z.strictObject({}),
    result: z.object({ pulls: z.array(Pull) }),
  },
  "pull.refresh": {
    help: "Look at every open pull request, and for labelled issues, now",
    scopes: ["write"],
    params: z.strictObject({}),
    result: z.object({}),
  },
} as const satisfies MethodGroup;
