import { expect, test } from "bun:test";
import { join } from "node:path";
import { readPlan } from "../../src/faces/cli/commands/tasks/plan-file.ts";
import { scratch } from "../support/scratch.ts";

const read = (text) => readPlan(join(scratch({ plan: text }), "plan"), {});

test("text stays as it is spelled, and numbers are numbers", async () => {
  const plan = `
defaults: { budget_usd: 1.50 }
tasks:
  - &first
    name: 1.10
    title: 2.0 # a remark
    command: [true, 3.10, 010]
    base: 12e45
  - <<: *first
    name: b
    depends-on: 1.10`;
  const shared = { budgetUsd: 1.5, title: "2.0", command: ["true", "3.10", "010"], base: "12e45" };
  expect((await read(plan.replaceAll("\n", "\r"))).tasks).toEqual([
    { ...shared, name: "1.10" },
    { ...shared, name: "b", dependsOn: ["1.10"] },
  ]);
});

test.each([
  ["- title: One\n  title: Two", "line 2: this key is given twice"],
  ["tasks:\n- title: One\ntasks:\n- title: Two", "line 3: this key is given twice"],
  ["- title: One\n- title: Fix issue #12 today", "line 2: # starts a comment, so put the title in quotes"],
  ["- title: One\n---\n- title: Two", "line 2: a plan is one document"],
  ["tasks:\n\t- title: One", "line 2: Tabs"],
  ["Fix the login page", "expected a list of tasks"],
  ["", "expected a list of tasks"],
  ["- name: a", "tasks.0.title: Invalid input: expected string"],
])("a plan that would be read as less than it says is refused: %j", async (text, message) => {
  await expect(read(text)).rejects.toThrow(message);
});
