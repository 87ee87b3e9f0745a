// What no sound zot does, so a script plays the faulty program. The real one runs in test/zot.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../support/scratch.ts";
import { DONE, startWith } from "./programs.ts";

const printing = (...events) => events.map((event) => `echo '${JSON.stringify(event)}'`).join("\n");
const FINISHED = printing(
  { type: "assistant_message", content: [{ type: "text", text: "Outcome: finished" }] },
  { type: "turn_end", stop: "end" },
  { type: "done" },
);
/** Starts the gate's extension, and waits for the prompt. */
const GATED = `flags="$*"
while [ $# -gt 0 ]; do case $1 in --ext) extension=$2 ;; --session) session=$2 ;; --version) exit ;; esac; shift; done
(echo '{"type":"hello_ack"}'; sleep 600) | "$extension/run" > /dev/null 2>&1 &
cat > /dev/null`;

async function runAsZot(script) {
  const command = [join(scratch({ zot: `#!/bin/sh\n${script}\n` }), "zot")];
  const { colibri } = await startWith("zot", [DONE], { command });
  return { colibri, task: await colibri.finished(colibri.intake()) };
}

test("a tool run that the gate never saw stops the attempt", async () => {
  const ran = printing({ type: "tool_result", id: "call_1", is_error: false, content: [] });
  const { task } = await runAsZot(`${GATED}\n${ran}\n${FINISHED}`);
  expect(task).toMatchObject({ status: "failed", reason: "ungated", detail: expect.stringContaining("call_1") });
});

test("zot gets no work unless the gate's extension is up", async () => {
  const { task } = await runAsZot("echo 'extension load: failed' >&2");
  expect(task).toMatchObject({ status: "failed", reason: "ungated" });
  expect(task.detail).toContain("extension load");
});

test("a zot that knows --no-mcp is given it, and a link left in its session's place is not followed", async () => {
  const planted = join(scratch({ planted: "planted\n" }), "planted");
  const swap = `ln -sf ${planted} "$session" && echo "swapped, with $flags" >&2`;
  const { colibri, task } = await runAsZot(`${GATED}\n${swap}\n${FINISHED}`);
  expect(task.status).toBe("done");
  expect(await colibri.output(task.id)).toMatch(/swapped, with .*--no-mcp/);
  expect(readFileSync(join(colibri.home, "tasks", task.id, "conversation/zot.jsonl"), "utf8")).toContain("finished");
  expect(readFileSync(planted, "utf8")).toBe("planted\n");
});
