import { placeOf } from "../../ground/protocol/comment-wording.ts";
import type { Pane } from "../../ground/protocol/pane.ts";
import type { Task } from "../../ground/protocol/task.ts";
import { counted } from "../../ground/protocol/wording.ts";
import type { Action } from "./action.ts";
import { asSeen } from "./as-seen.ts";
import type { DeskNotes } from "./desk-notes.ts";
import { goingOn, named } from "./wording.ts";

/** Asks for a message, and sends it as one reply with the comments that `notes` have gathered on the task. */
export function replyAction(target: Task | Pane, label: string, notes?: DeskNotes): Action {
  const { id, title, detail } = target;
  const seen = asSeen(target);
  const shown = notes?.drafts(id) ?? [];
  return {
    key: "r",
    label,
    on: id,
    form: {
      title: `${label}: ${title}`,
      verb: "Send",
      note: shown.length > 0 ? `It goes with your comments on ${shown.map(placeOf).join(", ")}.` : detail,
      fields: [{ name: "text", label: "Message", long: true, required: shown.length === 0 }],
    },
    async run(daemon, { text }) {
      // Another tab may have rewritten, deleted or sent some of them since.
      const drafts = notes?.drafts(id).filter(({ key }) => shown.some((draft) => draft.key === key)) ?? [];
      const comments = drafts.map(({ key: _, ...comment }) => comment);
      const { task } = await daemon.call("task.reply", { ...seen, text, comments });
      notes?.sent(id, drafts, seen.revision || undefined);
      return goingOn(
        task,
        `Sent ${drafts.length > 0 ? `${counted(drafts.length, "comment")} ` : ""}to ${named(target)}.`,
      );
    },
  };
}

/** What to say before a step that would leave a task's comments behind. */
export function unsentOn(notes: DeskNotes, id: string): string | undefined {
  const { length } = notes.drafts(id);
  return length > 0 ? `You have ${counted(length, "comment")} on it that its agent has not been sent.` : undefined;
}
