import type { Reader } from "../../../ground/ledger/sql.ts";
import { clipStart } from "../../../ground/protocol/clip.ts";
import { escalationLine, findingLine, objectionsIn } from "../../../ground/protocol/review-wording.ts";
import { deliveredReplies } from "../../tasks/messages.ts";
import type { TaskRow } from "../../tasks/row.ts";
import { workOf } from "../../tasks/row.ts";
import { lastWords } from "../../tasks/transcript.ts";
import { checkOn, closingIn, reviewOn, revisionsSinceChoice } from "./row.ts";
import { someOf } from "./verdicts.ts";

/** What an agent that takes a task over must know, beyond the task itself. Its files are in the workspace. */
export function recapOf(reader: Reader, task: TaskRow): string | undefined {
  if (task.attempts === 0) return undefined;
  const { changes, checkpoint, escalations = [] } = workOf(task);
  const revisions = revisionsSinceChoice(reader, task).filter((revision) => revision.by !== "colibri");
  const failed = revisions.map(checkOn).at(-1);
  const said = lastWords(reader, task.id);
  const replies = deliveredReplies(reader, task);
  const review = revisions.map(reviewOn).findLast((one) => one?.verdict === "approved" || one?.verdict === "objected");
  const handedIn = revisions.map((revision) => {
    const { outcome, summary } = closingIn(revision);
    return `- Revision ${revision.number}${revision.by === "operator" ? ": commits by the operator." : ` (${outcome}): ${JSON.stringify(summary)}`}`;
  });
  const parts = [
    ...escalations.map((one) => `${escalationLine(one)} What went wrong: ${JSON.stringify(one.detail)}`),
    escalations.length > 0 &&
      "Keep what is right in the work so far, and replace the rest. Do not repeat what has failed.",
    changes?.files &&
      `The workspace holds the work so far${checkpoint ? ", some of it uncommitted" : ""}, in: ${someOf(changes.paths)}.`,
    handedIn.length > 0 && `This was handed in:\n${handedIn.join("\n")}`,
    said && `The last message in the earlier conversation was: ${JSON.stringify(said)}`,
    failed?.exitCode &&
      `The check last failed, and its output ended with: ${JSON.stringify(clipStart(failed.output, 2000))}`,
    review?.verdict === "objected" &&
      `A reviewer last objected to: ${JSON.stringify(objectionsIn(review).map(findingLine))}`,
    replies.length > 0 &&
      "Since setting the task, the operator has said the following, oldest first. All of it still holds, and the last may not have been acted on.",
    ...replies,
  ].filter(Boolean);
  return parts.length === 0
    ? undefined
    : ["You are taking this task over from an earlier conversation.", ...parts].join("\n\n");
}
