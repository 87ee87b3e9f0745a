import type { Change } from "../../../ground/ledger/ledger.ts";
import { clipEnd } from "../../../ground/protocol/clip.ts";
import { placeOf } from "../../../ground/protocol/comment-wording.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { ChangedFile, LineComment } from "../../../ground/protocol/methods/reading.ts";
import type { ParsedParams, Result } from "../../../ground/protocol/methods.ts";
import { counted } from "../../../ground/protocol/wording.ts";
import type { TaskRow } from "../../tasks/row.ts";
import { reply } from "../../tasks/steering.ts";
import { onTask } from "../../tasks/subject.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import { findCurrent } from "../../tasks/watching.ts";
import { type Span, spanOf } from "../revisions/diffs.ts";
import { newestRevision } from "../revisions/row.ts";
import { contentOf, fileAt, listFiles } from "./files.ts";

type Reply = ParsedParams<"task.reply">;

const QUOTED_LINES = 20;
const QUOTED_LENGTH = 300;

/** The lines that a comment is on, so that the agent finds them even after it has moved them. */
function quote(lines: string[], comment: LineComment & { line: number }): string[] {
  const { line, endLine = line } = comment;
  const refuse = (why: string): ColibriError =>
    new ColibriError("INVALID_PARAMS", `Nothing was sent. The comment on ${placeOf(comment)} ${why}`);
  if (endLine < line) throw refuse("ends before it starts.");
  if (endLine > lines.length) throw refuse(`is past the end of the file, which has ${counted(lines.length, "line")}.`);
  const shown = lines.slice(line - 1, Math.min(endLine, line - 1 + QUOTED_LINES));
  const quoted = shown.map((text) => `> ${clipEnd(text.replaceAll("\0", "\ufffd"), QUOTED_LENGTH)}`);
  return endLine - line < QUOTED_LINES ? quoted : [...quoted, "> …"];
}

async function wordComments(tasks: Tasks, task: TaskRow, comments: LineComment[]): Promise<string[]> {
  const newest = newestRevision(tasks.ledger, task.no)?.number;
  const diffs = new Map<string, Span & { files: ChangedFile[] }>();
  const texts = new Map<string, string[]>();
  const worded: string[] = [];
  for (const [index, comment] of comments.entries()) {
    const { revision, since, line, side = "new", text } = comment;
    let diff = diffs.get(`${revision} ${since}`);
    if (!diff) {
      const span = await spanOf(tasks, task, comment);
      diff = { ...span, files: await listFiles(span) };
      diffs.set(`${revision} ${since}`, diff);
    }
    const file = fileAt(diff.files, task, comment.path);
    const blob = file[side]?.blob ?? "";
    if (line !== undefined && !texts.has(blob)) {
      const whole = Buffer.from((await contentOf(diff.mirror, file, side)).raw, "latin1").toString();
      texts.set(blob, whole === "" ? [] : whole.replace(/\r?\n$/, "").split(/\r?\n/));
    }
    const age = revision === undefined || revision === newest ? "" : `, in revision ${revision}`;
    const quoted = line === undefined ? [] : quote(texts.get(blob) ?? [], { ...comment, line });
    worded.push([`${index + 1}. ${placeOf({ ...comment, path: file.path })}${age}`, ...quoted, text.trim()].join("\n"));
  }
  return worded;
}

/** Makes one message of a reply and its comments. If any comment has no place, nothing is sent. */
export async function prepareReply(tasks: Tasks, params: Reply): Promise<Change<Result<"task.reply">>> {
  const { id, text, comments = [] } = params;
  if (text === undefined && comments.length === 0)
    throw new ColibriError("INVALID_PARAMS", "text: must be given, unless there are comments.");
  const worded = await wordComments(tasks, await findCurrent(tasks, id), comments);
  const heading = worded.length > 0 && `The operator left ${counted(worded.length, "comment")} on your change:`;
  const message = [text, heading, ...worded].filter(Boolean).join("\n\n");
  return (tx) => onTask<Reply>(tasks, (_tx, task) => reply(tasks, tx, task, message)).write(tx, params);
}
