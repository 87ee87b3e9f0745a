import type { Calls } from "../../../client/client.ts";
import type { Phase, TranscriptEntry } from "../../../protocol/attempt-event.ts";
import { clipEnd } from "../../../protocol/clip.ts";
import { plain, plainLines } from "../../../protocol/plain-text.ts";
import { isFinished } from "../../../protocol/statuses.ts";
import type { Task } from "../../../protocol/task.ts";
import { bold, cyan, dim, green, print, printJson, red, yellow } from "../../output.ts";
import { taskLine } from "./render.ts";

const TOOL_OUTPUT_LINES = 6;

const PHASES: Record<Phase, string | undefined> = {
  preparing: "Preparing the workspace",
  setup: "Running setup",
  agent: undefined,
  saving: undefined,
  verify: "Running the check",
};

/** Every line of an agent's or a program's text is set in, so none can pass for one of Colibri's own. */
function quoted(text: string, margin: string): string {
  return plainLines(Bun.stripANSI(text).replace(/\n$/, "")).replace(/^/gm, margin);
}

function excerpt(output: string): string {
  const lines = output.trimEnd().split("\n");
  const shown = lines.slice(0, TOOL_OUTPUT_LINES).map((line) => clipEnd(line, 200));
  return [...shown, ...(lines.length > shown.length ? [`… ${lines.length - shown.length} more lines`] : [])].join("\n");
}

function renderEntry({ attempt, event }: TranscriptEntry): string | undefined {
  switch (event.type) {
    case "started":
      return (
        bold(`Attempt ${attempt}`) +
        (event.confinement === "none" ? yellow(", with no sandbox") : dim(`, in ${event.confinement}`))
      );
    case "phase":
      return PHASES[event.phase] && dim(PHASES[event.phase] ?? "");
    case "prompt":
      return dim(quoted(event.text, "> "));
    case "message":
      return quoted(event.text, "  ");
    case "tool_start":
      return `${cyan(`• ${plain(event.tool)}`)} ${plain(clipEnd(event.summary, 300))}`;
    case "tool_end":
      return event.output.trim() === "" ? undefined : (event.failed ? red : dim)(quoted(excerpt(event.output), "    "));
    case "verdict":
      return event.decision === "allow"
        ? undefined
        : yellow(`Gate: ${event.decision} (${plain(event.rule)}). ${plain(event.reason)}`);
    case "output":
      return quoted(event.text, "  ");
    case "note":
      return yellow(plain(event.text));
    case "idle":
      return dim("Waiting for a message");
    case "checked":
      return event.exitCode === 0
        ? green("The check passed")
        : red(`The check failed with exit code ${event.exitCode}`);
    case "ended":
    case "based":
    case "conversation":
    case "usage":
      return undefined;
  }
}

export interface TranscriptOptions {
  follow?: boolean;
  last?: number;
  format: "text" | "json";
}

/** Prints a task's transcript, and with `follow` goes on until the task has finished. Gives the task as it then is. */
export async function printTranscript(daemon: Calls, id: string, options: TranscriptOptions): Promise<Task> {
  const { follow, last, format } = options;
  let after: number | undefined;
  let wait = false;
  let standing = "";
  for (;;) {
    const { task, entries, more } = await daemon.call("task.log", { id, after, last, wait });
    for (const entry of entries) {
      const text = format === "text" && renderEntry(entry);
      if (text) print(text);
      if (format === "json") printJson(entry);
      after = entry.no;
    }
    if (!more && (!follow || isFinished(task.status))) return task;
    const now = task.reason === undefined || more ? "" : taskLine(task);
    if (now !== standing && now !== "" && format === "text") print(now);
    standing = now;
    wait = true;
  }
}
