import { expect, test } from "bun:test";
import { makeRepo } from "../support/repo.ts";
import { startSpending } from "./spending.ts";

const planOf = (count, repo) => ({ tasks: Array(count).fill({ title: "Later", agent: "coder", repo }) });

test("status and a plan weigh the caps against what this repository's tasks have cost", async () => {
  const usage = { prompt_tokens: 1_000_000, completion_tokens: 0 };
  const { colibri, calls } = await startSpending([{ text: "ok", usage }]);
  const [known, other] = [makeRepo(), makeRepo()];
  await colibri.finished(calls(1, { repo: known }));
  await colibri.cli("pause");
  expect((await colibri.call("task.plan", planOf(20, other))).warnings.join()).not.toContain("budget");
  expect((await colibri.call("task.plan", planOf(5, known))).warnings.join()).not.toContain("budget");

  const warning =
    "8 tasks may need $24.00, going by earlier ones. The default daily budget ($20.00) has $17.00 left, enough for about 5.";
  expect((await colibri.call("task.plan", planOf(3, known))).warnings.join()).toContain(warning);
  expect((await colibri.cli("status")).stdout).toContain(warning);
  await colibri.cli("set-cost-mode", "fast");
  expect((await colibri.call("status")).warnings.join()).toMatch(/has cost \$3.00 on average, .* \(\$2.00\)/);
});

test("they name a missing key, a model with no price, and low disk", async () => {
  const { colibri, reconfigure } = await startSpending(undefined, { name: "claude-opus-99" });
  expect((await colibri.call("status")).warnings).toEqual([
    expect.stringContaining("No price list has claude-opus-99"),
  ]);
  await reconfigure({ rest: '[limits]\nmin_free_disk = "900TB"' });
  colibri.env.LOCAL_KEY = "";
  await colibri.restart();
  const expected = [expect.stringContaining("LOCAL_KEY is not set"), expect.stringContaining("disk space")];
  expect((await colibri.call("status")).warnings).toEqual(expected);
  expect((await colibri.call("task.plan", planOf(1))).warnings).toEqual(expect.arrayContaining(expected));
});

test("a plan says that its provider is paused", async () => {
  const { colibri, calls } = await startSpending([{ status: 402, error: "Top up" }]);
  await colibri.reaches(calls(1), { reason: "quota" });
  expect((await colibri.call("task.plan", planOf(1))).warnings.join()).toMatch(/Provider local is paused .*Top up/);
});
