import { z } from "zod";
import type { Config } from "../../ground/config/schema.ts";
import { clipEnd } from "../../ground/protocol/clip.ts";
import type { AgentTool, Skill } from "../../ground/protocol/methods/skills.ts";
import { methods } from "../../ground/protocol/methods.ts";
import { AGENT_TOOLS, ANNOTATIONS } from "../../ground/protocol/tools.ts";

/** Every model call pays for a tool's description, and Claude Code cuts one at 2,048 characters. */
const LISTING_LENGTH = 1800;
const DESCRIPTION_LENGTH = 200;
/** Params that are settled by the attempt, and limits that only the daemon needs to know. */
const LEFT_OUT = new Set(["repo", "waitSeconds", "$schema", "pattern", "maxLength", "maxItems", "propertyNames"]);

const SCHEMAS = new Map(
  Object.values(AGENT_TOOLS).map(({ method }) => {
    const schema = z.toJSONSchema(methods[method].params, { io: "input" });
    return [method, JSON.parse(JSON.stringify(schema, (key, value) => (LEFT_OUT.has(key) ? undefined : value)))];
  }),
);

function listing(skills: Skill[]): string {
  let text = ". Read one before work that it covers:";
  for (const { name, description } of skills) {
    const line = `\n- ${name}: ${clipEnd(description, DESCRIPTION_LENGTH)}`;
    if (text.length + line.length > LISTING_LENGTH) return `${text}\nSearch for more.`;
    text += line;
  }
  return text;
}

/** The tools that an agent has a use for. `skills` come most relevant first. */
export function agentTools(config: Config, agent: string, skills: Skill[], forge: boolean): AgentTool[] {
  const hasServers = Object.values(config.external_mcp).some(({ agents }) => agents.includes(agent));
  const useful: Record<string, boolean> = {
    external: hasServers,
    forge,
    skill: skills.length > 0,
    subtask: config.limits.subtasks > 0 && config.limits.subtask_depth > 0,
  };
  return Object.entries(AGENT_TOOLS)
    .filter(([, { method }]) => useful[method.slice(0, method.indexOf("."))] ?? true)
    .map(([name, { method, does }]) => ({
      name,
      method,
      description: methods[method].help + (method === "skill.get" ? listing(skills) : ""),
      inputSchema: SCHEMAS.get(method),
      annotations: ANNOTATIONS[does],
    }));
}
