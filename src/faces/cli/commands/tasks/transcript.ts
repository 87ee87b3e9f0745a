import type { Calls } from "../../../../ground/client/client.ts";
import { plainJson } from "../../../../ground/protocol/plain-text.ts";
import { isFinished } from "../../../../ground/protocol/statuses.ts";
import type { Task } from "../../../../ground/protocol/task.ts";
import { entryLines } from "../../../tui/transcript.ts";
import { writeOrLeave } from "./pipe.ts";
import { taskLine } from "./render.ts";

interface TranscriptOptions {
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
      const text = format === "text" ? entryLines(entry).join("\n") : plainJson(entry);
      if (text) await writeOrLeave(`${text}\n`);
      after = entry.no;
    }
    if (!more && (!follow || isFinished(task.status))) return task;
    const now = task.reason === undefined || more ? "" : taskLine(task);
    if (now !== standing && now !== "" && format === "text") await writeOrLeave(`${now}\n`);
    standing = now;
    wait = true;
  }
}
