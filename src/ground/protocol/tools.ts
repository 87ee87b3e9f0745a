import type { MethodName } from "./methods.ts";

const hints = (readOnlyHint: boolean, destructiveHint: boolean, idempotentHint: boolean, openWorldHint: boolean) => ({
  readOnlyHint,
  destructiveHint,
  idempotentHint,
  openWorldHint,
});

/** What a tool does to the world, as MCP's annotations. All four are set, since each defaults to the worst. */
export const ANNOTATIONS = {
  reads: hints(true, false, true, false),
  /** Reads what a third party's program says. */
  asks: hints(true, false, true, true),
  adds: hints(false, false, false, false),
  /** Sets an agent going, which spends money at a provider. */
  starts: hints(false, false, false, true),
  /** Changes a value or ends something, to the same effect however often. */
  sets: hints(false, true, true, false),
  revises: hints(false, true, false, false),
  anything: hints(false, true, false, true),
};

/** A method as a model sees it. Its description and schemas are the method's. */
export interface Tool {
  method: MethodName;
  does: keyof typeof ANNOTATIONS;
}

/** The tools that both an editor's assistant and an agent may have. */
export const SHARED_TOOLS = {
  colibri_search_skills: { method: "skill.search", does: "reads" },
  colibri_read_skill: { method: "skill.get", does: "reads" },
  colibri_recall: { method: "memory.recall", does: "reads" },
  colibri_remember: { method: "memory.remember", does: "adds" },
  colibri_forget: { method: "memory.forget", does: "sets" },
  colibri_improve: { method: "memory.improve", does: "revises" },
  colibri_external_mcp_servers: { method: "external.servers", does: "reads" },
  colibri_external_mcp_list_tools: { method: "external.tools", does: "asks" },
  colibri_external_mcp_call_tool: { method: "external.call", does: "anything" },
} as const satisfies Record<string, Tool>;

export const AGENT_TOOLS: Record<string, Tool> = {
  colibri_create_subtask: { method: "subtask.create", does: "starts" },
  colibri_list_subtasks: { method: "subtask.list", does: "reads" },
  colibri_read_forge: { method: "forge.read", does: "asks" },
  colibri_ask_operator: { method: "operator.ask", does: "adds" },
  ...SHARED_TOOLS,
};
