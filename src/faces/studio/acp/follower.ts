import type { TranscriptEntry } from "../../../ground/protocol/attempt-event.ts";
import { passesByItself } from "../../../ground/protocol/reasons.ts";
import { isFinished } from "../../../ground/protocol/statuses.ts";
import type { Task } from "../../../ground/protocol/task.ts";
import { Prompts } from "./approvals.ts";
import type { Panel } from "./panel.ts";
import { diffUpdate, heard, said, standingOf, updateOf } from "./updates.ts";

/** Whether the turn goes back to the user. An approval is answered within it. */
function isAtRest({ status, reason }: Task): boolean {
  if (status === "waiting") return reason !== "approval" && !passesByItself(reason);
  return isFinished(status) || reason === "no_agent" || reason === "no_key";
}

/** Streams one task into its thread, each entry once. */
export class Follower {
  readonly id: string;
  private after = 0;
  private shownHead?: string;
  private following?: Promise<void>;
  private readonly unfinishedCalls = new Set<string>();
  private readonly panel: Panel;

  constructor(panel: Panel, id: string) {
    this.panel = panel;
    this.id = id;
  }

  /** Shows all that has happened so far, the user's part included. Gives whether more is to come. */
  async replay(): Promise<boolean> {
    const { panel, id } = this;
    const { title, description } = (await panel.daemon.call("task.get", { id })).task;
    await panel.show(heard([title, description].filter(Boolean).join("\n\n")));
    for (;;) {
      const { task, entries, more } = await panel.daemon.call("task.log", { id, after: this.after });
      for (const entry of entries) {
        const { event } = entry;
        if (event.type === "prompt" && event.upTo > 0) await panel.show(heard(event.text));
        await this.show(entry);
      }
      if (more) continue;
      if (isAtRest(task)) await this.conclude(task);
      return !isAtRest(task);
    }
  }

  /** Resolves when the task has finished or needs the user to type. Callers share one run. */
  follow(): Promise<void> {
    this.following ??= this.stream().finally(() => {
      this.following = undefined;
    });
    return this.following;
  }

  async showDiff(task: Task): Promise<void> {
    const { diff } = await this.panel.patient.call("task.diff", { id: task.id });
    await this.panel.show(diffUpdate(task, diff, `diff:${crypto.randomUUID()}`));
    this.shownHead = task.head;
  }

  private async stream(): Promise<void> {
    const { panel, id } = this;
    const prompts = new Prompts(panel);
    let standing = "";
    for (;;) {
      // The wait is placed before the look, so that no change can fall between them.
      const changed = panel.patient.call("task.log", { id, after: this.after, wait: true }).catch(() => {});
      const { task, entries, more } = await panel.patient.call("task.log", { id, after: this.after });
      for (const entry of entries) await this.show(entry);
      if (more) continue;
      const { approvals } = await panel.patient.call("approval.list", { taskId: id });
      void prompts.match(approvals);
      if (isAtRest(task)) return this.conclude(task);
      const now = `${task.status} ${task.reason} ${task.detail}`;
      if (now !== standing && task.reason && task.reason !== "approval") await panel.show(said(standingOf(task)));
      standing = now;
      await changed;
    }
  }

  private async show(entry: TranscriptEntry): Promise<void> {
    this.after = entry.no;
    if (entry.event.type === "ended") {
      for (const toolCallId of this.unfinishedCalls) {
        await this.panel.show({ sessionUpdate: "tool_call_update", toolCallId, status: "failed" });
      }
      this.unfinishedCalls.clear();
    }
    const update = updateOf(entry);
    if (!update) return;
    if (update.sessionUpdate === "tool_call" && update.status === "in_progress")
      this.unfinishedCalls.add(update.toolCallId);
    // Retention may have removed the start of a call.
    if (update.sessionUpdate === "tool_call_update" && !this.unfinishedCalls.delete(update.toolCallId)) return;
    await this.panel.show(update);
  }

  private async conclude(task: Task): Promise<void> {
    if (task.changes?.files && task.head !== this.shownHead) await this.showDiff(task);
    await this.panel.show(said(standingOf(task)));
  }
}
