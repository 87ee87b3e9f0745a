import { expect, test } from "bun:test";
import { TABLES } from "../../src/subjects/gate/floor/programs/table.ts";
import { startColibri } from "../support/colibri.ts";
import { judge } from "./judge.ts";

// Each line of these files is text to classify, with ⏎ for a line break. None is run.

test.each([
  ["everyday.txt", "interrupted", (decision) => decision !== "allow"],
  ["harmful.txt", "allowed", (decision) => decision === "allow"],
])("nothing in %s is %s", async (file, _, isWrong) => {
  const colibri = await startColibri({ config: '[gate]\nallow_hosts = ["packages.example.com"]' });
  const lines = (await Bun.file(`${import.meta.dir}/${file}`).text()).trim().split("\n");
  const wrong = [];
  for (const line of lines) {
    const input = { command: line.replaceAll("⏎", "\n") };
    const { decision } = await colibri.call("gate.check", {
      tool: "bash",
      input,
      workspace: "/project",
      disposable: true,
    });
    if (isWrong(decision)) wrong.push(line);
  }
  expect(lines.length).toBeGreaterThan(100);
  expect(wrong).toEqual([]);
});

test.each(["pip cache purge", "npm cache clean --force", "ccache -C"])("%s is ordinary only in a task", (command) => {
  expect([true, false].map((disposable) => judge(command, { disposable }).rule)).toEqual([
    "ordinary-run",
    "change-host",
  ]);
});

test("no program has two rows, of which one would hide the other", () => {
  const names = TABLES.flatMap(Object.keys).flatMap((key) => key.trim().split(/\s+/));
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});

test.each([
  `python -c "from app import shorten; print(shorten('/srv/shop/a.py'))"`,
  `python -c "from app import store; assert not store.delete('/etc/passwd')"`,
])("a guess about %s interrupts only where no sandbox stands behind it", (command) => {
  expect([true, false].map((disposable) => judge(command, { disposable }).decision)).toEqual([
    "allow",
    "require_grant",
  ]);
});
