import type { EventOfType } from "../../../ground/protocol/attempt-event.ts";

/** The arguments that say the most about a call, in the names that the harnesses use. */
const TELLING = ["command", "cmd", "path", "file_path", "pattern", "url", "query"];

/** One line on what a tool call is about to do. */
export function summariseCall(input: unknown): string {
  const fields = (input ?? {}) as Record<string, unknown>;
  const telling = TELLING.map((name) => fields[name]).find((value) => typeof value === "string");
  return telling ?? JSON.stringify(fields);
}

export function toolStart(callId: string, tool: string, input: unknown): EventOfType<"tool_start"> {
  const digest = Bun.hash(JSON.stringify(input ?? null)).toString(36);
  return { type: "tool_start", callId, tool, summary: summariseCall(input), digest };
}

/** The text among content blocks, as pi, Claude Code and zot all shape them. */
export function textOf(content: string | { type: string; text?: string }[] | undefined): string {
  if (typeof content === "string") return content;
  return (content ?? []).flatMap((block) => (block.type === "text" && block.text ? [block.text] : [])).join("\n");
}
