import { backoffMs } from "../../../ground/host/backoff.ts";
import { isApart } from "../../tasks/candidates.ts";
import type { Reacting } from "../../tasks/lifecycle.ts";
import type { TaskRow } from "../../tasks/row.ts";
import { baseOf, laneOf, taskByNo } from "../../tasks/row.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import { appendTranscript } from "../../tasks/transcript.ts";
import { liveDiff } from "../mirror/live-diffs.ts";
import { someOf } from "../revisions/verdicts.ts";

const FIRST_LOOK_MS = 5000;
const RAREST_LOOK_MS = 5 * 60_000;
/** Between tasks on different commits a line is known by its text, and a shorter one is too common for that. */
const TELLING_LENGTH = 12;

/** A running task, as far as its diff has been read. */
interface Editor {
  task: TaskRow;
  /** By a key for each line that it changes or adds after, the file. */
  lines: Map<string, string>;
  looks: number;
  due?: () => void;
  warned?: boolean;
}

/** The lines of the base that a patch removes or inserts after. A new file counts as one line. */
export function touchedLines(patch: string, base: string): Map<string, string> {
  const lines = new Map<string, string>();
  for (const file of patch.split(/^diff --git /m).slice(1)) {
    const path = /^(?:\+\+\+ "?b|--- "?a)\/(.*?)"?\t?$/m.exec(file)?.[1] ?? "";
    if (/^new file mode/m.test(file) && path) lines.set(`${path}\0new`, path);
    for (const [, start, body = ""] of file.matchAll(/^@@ -(\d+).*\n((?:[ +\\-].*\n?)*)/gm)) {
      let [number, text] = [Number(start) - 1, ""];
      for (const line of body.split("\n")) {
        if (line[0] === " " || line[0] === "-") [number, text] = [number + 1, line.slice(1).trim()];
        if (line[0] !== "-" && line[0] !== "+") continue;
        lines.set(`${path}\0${base}\0${number}`, path);
        if (text.length >= TELLING_LENGTH) lines.set(`${path}\0${text}`, path);
      }
    }
  }
  return lines;
}

/**
 * Warns when running tasks edit the same lines. A task's diff is read some time after it has used a tool, ever more
 * rarely, and only while another task is at work in its repository.
 */
export function overlapSubject(tasks: Tasks): Reacting<"reported"> {
  const { clock, ledger } = tasks;
  const editors = new Map<string, Editor>();
  const rivalsOf = (editor: Editor): Editor[] =>
    [...editors.values()].filter(
      ({ task }) => task.no !== editor.task.no && laneOf(task).repo === laneOf(editor.task).repo,
    );

  const look = async (attempt: string, editor: Editor): Promise<void> => {
    const base = baseOf(editor.task);
    const patch = await liveDiff(attempt, { base }).catch(() => undefined);
    editor.due = undefined;
    if (!patch) return;
    editor.lines = touchedLines(patch.diff, base);
    for (const rival of editor.warned ? [] : rivalsOf(editor)) {
      const files = [...new Set([...editor.lines].flatMap(([key, path]) => (rival.lines.has(key) ? path : [])))];
      if (files.length === 0) continue;
      editor.warned = rival.warned = true;
      const [{ id }, other] = [editor.task, rival.task];
      const text = `Tasks ${other.id} and ${id} are editing the same lines of: ${someOf(files)}. The later will have to redo its part.`;
      ledger.writeLater("warn of an overlap", (tx) => {
        tx.emit("alert", { topic: `overlap:${id}`, text });
        for (const { no, attempts } of [editor.task, other])
          appendTranscript(tasks, tx, { task: no, number: attempts }, { type: "note", text }, tx.now);
      });
      return;
    }
  };
  const lookSoon = (attempt: string, editor: Editor): void => {
    // Each look starts a sandbox, so with many tasks each is looked at less often.
    const delay = Math.max(backoffMs(editor.looks, FIRST_LOOK_MS, RAREST_LOOK_MS), editors.size * 1000);
    editor.due ??= clock.after(delay, () => {
      editor.looks++;
      void look(attempt, editor);
    });
  };

  return {
    handlers: {},
    stop() {
      for (const { due } of editors.values()) due?.();
    },
    reported(tx, attempt, { type }) {
      if (type === "ended") {
        editors.get(attempt.id)?.due?.();
        editors.delete(attempt.id);
      }
      if (type !== "tool_end" || attempt.role !== "work") return;
      // Candidates are meant to edit the same lines, and all but one are thrown away.
      if (!editors.has(attempt.id) && isApart(taskByNo(tx, attempt.task))) return;
      const editor = editors.getOrInsertComputed(attempt.id, () => ({
        task: taskByNo(tx, attempt.task),
        lines: new Map(),
        looks: 0,
      }));
      if (laneOf(editor.task).repo === undefined || editor.due || rivalsOf(editor).length === 0) return;
      lookSoon(attempt.id, editor);
      for (const [id, other] of editors)
        if (other.looks === 0 && laneOf(other.task).repo === laneOf(editor.task).repo) lookSoon(id, other);
    },
  };
}
