import { expect, test } from "bun:test";
import { join } from "node:path";
import { makeRepo } from "../support/repo.ts";
import { BLOCKED, DONE, startWith } from "./programs.ts";

test("Codex's calls from inside a script are gated one by one", async () => {
  const patch = "*** Begin Patch\n*** Add File: a.txt\n+a\n*** End Patch";
  const input = `await tools.apply_patch(${JSON.stringify(patch)});
    await tools.exec_command({ cmd: "touch b.txt" });
    await tools.exec_command({ cmd: ${JSON.stringify(BLOCKED)} });`;
  const { colibri } = await startWith("codex", [{ tool: "exec", input }, DONE], { name: "gpt-6-sol" });
  const task = await colibri.finished(colibri.intake({ repo: makeRepo() }));
  expect(task).toMatchObject({ status: "done", changes: { paths: ["a.txt", "b.txt"] } });
});

test("Codex cannot type into a running shell, which its hook would not see", async () => {
  const script = [
    () => ({ tool: "exec_command", input: { cmd: "cat > typed", yield_time_ms: 250, tty: true } }),
    () => ({ tool: "exec_command", input: { cmd: "cat >> typed; sleep 2", yield_time_ms: 250 } }),
    (body) => {
      const session_id = Number(/session ID (\d+)/.exec(JSON.stringify(body.input))[1]);
      return { tool: "write_stdin", input: { session_id, chars: "unseen\n" } };
    },
  ];
  const { colibri } = await startWith("codex", (body) => script.shift()?.(body) ?? DONE);
  const task = await colibri.finished(colibri.intake());
  expect(task.status).toBe("done");
  expect(await Bun.file(join(task.workspace, "typed")).text()).toBe("");
});
