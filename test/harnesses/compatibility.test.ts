import { expect, test } from "bun:test";
import { join } from "node:path";
import { scratch } from "../support/scratch.ts";
import { DONE, PROGRAMS, startWith } from "./programs.ts";

test.each([
  ["claude", "2.1.100 (Claude Code)", "harness_too_old"],
  ["codex", "codex-cli 0.99.0", "harness_too_old"],
  ["claude", "2.1.1000 (Claude Code)", "agent_error"],
  ["codex", "codex-cli 1.0.0-alpha.2", "agent_error"],
])("only an old harness is refused: a %s that says %s and no more gives %s", async (harness, version, reason) => {
  const command = [join(scratch({ old: `#!/bin/sh\necho '${version}'\n` }), "old")];
  const { colibri } = await startWith(harness, [DONE], { command });
  expect(await colibri.finished(colibri.intake({ maxAttempts: 1 }))).toMatchObject({ status: "failed", reason });
});

test.each(["openai-responses", "anthropic-messages"])("pi works through the meter on %s", async (api) => {
  const { colibri } = await startWith("pi", [PROGRAMS.pi.shell("touch a.txt"), DONE], { api });
  const task = await colibri.finished(colibri.intake({ verify: "test -e a.txt" }));
  expect(task).toMatchObject({ status: "done", attempts: 1, costUsd: 0.009 });
});
