import type { Calls } from "../../../client/client.ts";
import { plainJson } from "../../../protocol/plain-text.ts";
import { isFinished } from "../../../protocol/statuses.ts";
import type { Task } from "../../../protocol/task.ts";
import { entryLines } from "../../../tui/transcript.ts";
import { taskLine } from "./render.ts";

/** What a shell reports for a program that SIGPIPE ended. */
const BROKEN_PIPE = 141;

interface TranscriptOptions {
  follow?: boolean;
  last?: number;
  format: "text" | "json";
}

/** `print` takes no notice of a reader that has gone, such as `head`, and a task may run all night. */
async function printOrLeave(text: string): Promise<void> {
  await Bun.write(Bun.stdout, `${text}\n`).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
    process.exit(BROKEN_PIPE);
  });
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
      const text = format === "text" ? entryLines(entry).join("\n") : plainJson(entry);
      if (text) await printOrLeave(text);
      after = entry.no;
    }
    if (!more && (!follow || isFinished(task.status))) return task;
    const now = task.reason === undefined || more ? "" : taskLine(task);
    if (now !== standing && now !== "" && format === "text") await printOrLeave(now);
    standing = now;
    wait = true;
  }
}
