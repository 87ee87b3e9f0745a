import type { PermissionOption, ToolCallContent } from "@agentclientprotocol/sdk";
import { messageOf } from "../../../ground/protocol/errors.ts";
import type { Approval } from "../../../ground/protocol/methods/gate.ts";
import { exactLines } from "../../../ground/protocol/plain-text.ts";
import type { Panel } from "./panel.ts";
import { said, titleOf, verbatim } from "./updates.ts";

const PANEL_COLUMNS = 60;

const ANSWERS = {
  approve: { decision: "approve" },
  widen: { decision: "approve", widen: "task" },
  deny: { decision: "deny" },
} as const;

/** Zed does not wrap a code block, and the end of a call must not be out of sight. */
const wrapped = (text: string): ToolCallContent =>
  verbatim(Bun.wrapAnsi(exactLines(text), PANEL_COLUMNS, { hard: true, trim: false }));

function optionsFor({ kind, needs, taskId }: Approval): PermissionOption[] {
  const once: PermissionOption = { optionId: "approve", name: "Approve once", kind: "allow_once" };
  const forTask: PermissionOption = { optionId: "widen", name: "Approve for this task", kind: "allow_always" };
  return [
    // A host is never approved for less than its task.
    ...(kind === "host" ? [] : [once]),
    ...(needs.length > 0 && taskId ? [forTask] : []),
    { optionId: "deny", name: "Deny", kind: "reject_once" },
  ];
}

/** Puts an approval to the user. Anything but one of its options leaves it open. */
async function ask(panel: Panel, approval: Approval, withdrawn: AbortSignal): Promise<void> {
  const { id, tool, summary, needs, reason, caveat } = approval;
  const toolCallId = `approval:${id}`;
  const options = optionsFor(approval);
  const why = [reason, ...needs.slice(1).map(({ text }) => `Also: ${text}`), caveat].filter(Boolean).join("\n");
  const toolCall = {
    toolCallId,
    // It has no kind, since Zed would show a command alone, without the reason and the caveat.
    title: titleOf("Approve:", tool),
    content: [summary, why].map(wrapped),
  };
  const settle = (status: "completed" | "failed", ...notes: string[]): Promise<void> => {
    const content = [...toolCall.content, ...notes.map(verbatim)];
    return panel.show({ sessionUpdate: "tool_call_update", toolCallId, status, content });
  };
  await panel.show({ sessionUpdate: "tool_call", status: "pending", ...toolCall });
  const chosen = await Promise.race([
    panel.choose({ toolCall, options }, withdrawn),
    new Promise<undefined>((resolve) => withdrawn.addEventListener("abort", () => resolve(undefined))),
  ]);
  if (withdrawn.aborted) return settle("completed", "It was settled elsewhere.");
  if (!options.some(({ optionId }) => optionId === chosen))
    return settle("failed", `Approval ${id} has no answer yet.`);
  await panel.patient.call("approval.decide", { id, ...ANSWERS[chosen as keyof typeof ANSWERS] });
  await settle(chosen === "deny" ? "failed" : "completed");
}

/** Keeps the editor's permission prompts in step with a list of open approvals. */
export class Prompts {
  private readonly asked = new Map<string, { withdraw: AbortController; answered: Promise<unknown> }>();
  private readonly panel: Panel;

  constructor(panel: Panel) {
    this.panel = panel;
  }

  /** Asks about those that are new, and withdraws those that are gone. Resolves when none is being asked. */
  async match(open: Approval[]): Promise<void> {
    for (const [id, { withdraw }] of this.asked) if (!open.some((approval) => approval.id === id)) withdraw.abort();
    for (const approval of open.filter(({ id }) => !this.asked.has(id))) {
      const withdraw = new AbortController();
      const answered = ask(this.panel, approval, withdraw.signal).catch((error: unknown) =>
        this.panel.show(said(messageOf(error))),
      );
      this.asked.set(approval.id, { withdraw, answered });
    }
    await Promise.all([...this.asked.values()].map(({ answered }) => answered));
  }
}
