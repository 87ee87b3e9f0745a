import { expect, test } from "bun:test";
import { Colibri } from "../support/colibri.ts";
import { scratch } from "../support/scratch.ts";

test.each([
  ["plan.yaml", "line 2: put text that has a colon in quotes"],
  ["absent.yaml", "absent.yaml: there is no such file"],
])("what is wrong with %s is said in plain words", async (file, advice) => {
  const cwd = scratch({ "plan.yaml": "tasks:\n  - title: Fix: the login\n" });
  const refused = await new Colibri().cli("intake-task", "--file", file, { cwd });
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining(advice) });
});
