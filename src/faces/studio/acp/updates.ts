import { join } from "node:path";
import type { SessionUpdate, ToolCallContent, ToolKind } from "@agentclientprotocol/sdk";
import { parse } from "diff2html";
import type { TranscriptEntry } from "../../../ground/protocol/attempt-event.ts";
import { clipEnd } from "../../../ground/protocol/clip.ts";
import { evidenceLine } from "../../../ground/protocol/evidence-wording.ts";
import { plain, plainLines } from "../../../ground/protocol/plain-text.ts";
import { whyNotReady } from "../../../ground/protocol/report-wording.ts";
import type { Task } from "../../../ground/protocol/task.ts";
import { formatChanges, formatCost, formatStatus } from "../../../ground/protocol/wording.ts";
import { PHASES } from "../../dashboard/wording.ts";
import { fenced } from "../../mcp/editor-context.ts";

const TITLE_LENGTH = 200;
const MOST_PARTS = 200;

const KINDS: [RegExp, ToolKind][] = [
  [/^(bash|shell|exec)/i, "execute"],
  [/^read/i, "read"],
  [/^(write|edit|multiedit|notebookedit|apply_?patch)/i, "edit"],
  [/^(grep|glob|find|ls|search)$/i, "search"],
  [/fetch$/i, "fetch"],
];

const kindOf = (tool: string): ToolKind => KINDS.find(([names]) => names.test(tool))?.[1] ?? "other";

/** The panel renders Markdown, and would fetch an image that an agent named. */
const withoutImages = (text: string): string => text.replace(/!(?=\[)|<(?=img)/gi, "$&\u200b");

/** Zed shows a command as it is, and any other title as Markdown. */
export function titleOf(tool: string, summary: string): string {
  return withoutImages(plain(clipEnd(kindOf(tool) === "execute" ? summary : `${tool} ${summary}`, TITLE_LENGTH)));
}

export const said = (text: string): SessionUpdate => ({
  sessionUpdate: "agent_message_chunk",
  content: { type: "text", text: `${withoutImages(plainLines(text))}\n\n` },
});

export const heard = (text: string): SessionUpdate => ({
  sessionUpdate: "user_message_chunk",
  content: { type: "text", text },
});

export const verbatim = (text: string): ToolCallContent => ({
  type: "content",
  content: { type: "text", text: fenced(plainLines(Bun.stripANSI(text))) },
});

/** A transcript entry as the panel shows it. Prompts are left to the thread. */
export function updateOf({ no, attempt, event }: TranscriptEntry): SessionUpdate | undefined {
  // A harness may use an id again in a later attempt.
  const toolCallId = "callId" in event ? `${attempt}:${event.callId}` : `entry:${no}`;
  switch (event.type) {
    case "started":
      return event.confinement === "none" ? said("*This attempt has no sandbox.*") : undefined;
    case "phase":
      return event.phase === "setup" || event.phase === "verify" ? said(`*${PHASES[event.phase]}.*`) : undefined;
    case "message":
    case "note":
      return said(event.text);
    case "tool_start": {
      const { tool, summary } = event;
      return {
        sessionUpdate: "tool_call",
        toolCallId,
        title: titleOf(tool, summary),
        kind: kindOf(tool),
        status: "in_progress",
      };
    }
    case "tool_end": {
      const content = event.output.trim() === "" ? [] : [verbatim(event.output)];
      return { sessionUpdate: "tool_call_update", toolCallId, status: event.failed ? "failed" : "completed", content };
    }
    case "checked":
      return {
        sessionUpdate: "tool_call",
        toolCallId,
        title: titleOf("Check:", event.command),
        status: event.exitCode === 0 ? "completed" : "failed",
        content: [verbatim(`${event.output}Exit code ${event.exitCode}`)],
      };
    default:
      return undefined;
  }
}

/** Saved work, a hunk at a time. The panel only shows it: the checkout does not change until the task is landed. */
export function diffUpdate(task: Task, patch: string, toolCallId: string): SessionUpdate {
  const parts = parse(patch).flatMap(({ oldName, newName, isNew, isDeleted, isRename, blocks }) => {
    const name = isDeleted ? oldName : newName;
    const diffs = blocks
      .filter(({ lines }) => lines.length > 0)
      .map(({ lines }): ToolCallContent => {
        const without = (other: string): string =>
          lines.flatMap(({ type, content }) => (type === other ? [] : `${content.slice(1)}\n`)).join("");
        const path = join(task.repo ?? "/", name);
        return { type: "diff", path, oldText: isNew ? null : without("insert"), newText: without("delete") };
      });
    // Zed does not show a diff's path.
    return [verbatim(isRename ? `${oldName} → ${name}` : isDeleted ? `${name} (deleted)` : name), ...diffs];
  });
  const rest = parts.length > MOST_PARTS ? [verbatim(`There is more. See: colibri diff ${task.id}`)] : [];
  return {
    sessionUpdate: "tool_call",
    toolCallId,
    title: `${task.changes ? formatChanges(task.changes) : "Changes"} on ${task.branch}`,
    kind: "edit",
    status: "completed",
    content: [...parts.slice(0, MOST_PARTS), ...rest],
  };
}

export function standingOf(task: Task): string {
  return [
    `**Task ${task.id}: ${formatStatus(task)}**, ${formatCost(task.costUsd)}.`,
    task.detail,
    task.status === "done" && whyNotReady(task),
    task.status === "done" && evidenceLine(task.revision),
    task.status === "done" && task.changes?.files && `To merge it: \`colibri land ${task.id}\``,
  ]
    .filter(Boolean)
    .join(" ");
}
