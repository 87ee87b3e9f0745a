import { z } from "zod";
import { Environment, HostPath } from "../values.ts";

export const Repo = z.strictObject({
  path: HostPath.describe("The checkout"),
  setup: z.string().optional().describe("Shell text that prepares a fresh workspace"),
  verify: z.string().optional().describe("Shell text that checks the work, unless the task names its own"),
  agent: z.string().optional().describe("The agent for tasks that name none"),
  env: Environment.default({}).describe("Variables to set in its sandboxes"),
  mounts: z.array(HostPath).default([]).describe("Host paths to show in its sandboxes, read-only"),
  submodules: z
    .enum(["refuse", "empty"])
    .default("refuse")
    .describe("`empty` works with submodules left unchecked-out"),
});
export type Repo = z.output<typeof Repo>;

export const repoSections = {
  repos: z.record(z.string(), Repo).default({}),
};
