import { z } from "zod";
import { agentFaults, agentSections } from "./sections/agents.ts";
import { costSections } from "./sections/cost.ts";
import { externalMcpSections } from "./sections/external-mcp.ts";
import { gateSections } from "./sections/gate.ts";
import { gatewaySections } from "./sections/gateway.ts";
import { generalSections } from "./sections/general.ts";
import { herdrSections } from "./sections/herdr.ts";
import { memorySections } from "./sections/memory.ts";
import { operationSections } from "./sections/operations.ts";
import { policySections } from "./sections/policy.ts";
import { repoSections } from "./sections/repos.ts";
import { skillSections } from "./sections/skills.ts";

export const Config = z
  .strictObject({
    ...generalSections,
    ...agentSections,
    ...repoSections,
    ...costSections,
    ...herdrSections,
    ...externalMcpSections,
    ...skillSections,
    ...gatewaySections,
    ...memorySections,
    ...operationSections,
    ...gateSections,
    ...policySections,
  })
  .superRefine((config, context) => {
    for (const fault of agentFaults(config)) context.addIssue({ code: "custom", ...fault });
    for (const [name, repo] of Object.entries(config.repos)) {
      for (const key of ["agent", "reviewer"] as const) {
        if (repo[key] === undefined || Object.hasOwn(config.agents, repo[key])) continue;
        context.addIssue({ code: "custom", path: ["repos", name, key], message: "expected a name under [agents]" });
      }
    }
  });
export type Config = z.output<typeof Config>;
