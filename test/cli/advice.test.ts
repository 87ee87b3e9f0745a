import { expect, test } from "bun:test";
import { parseAmount, parseCount } from "../../src/ground/config/numbers.ts";
import { startColibri } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";

const TYPED = [
  ["intake-task|Fix the login", "--title 'Fix the login'"],
  ["intake-task|README.md|--repo|.", "--file README.md"],
  ["create-task|Hello", "--title Hello"],
  ["intake-task|-t|x|--check|make", "--verify"],
  ["intake-task|-t|x|--model=opus", "--agent"],
  ["intake-task|-t|x|--branch|dev", "--target or --base"],
  ["intake-task|-t|x|--budget|100k", "--budget-tokens 100k"],
  ["list-tasks|failed", "--status failed"],
  ["list-tasks|login page", "--search 'login page'"],
  ["list-tasks|--status|running", "--status started"],
  ["list", "colibri list-tasks"],
  ["merge|k3f9", "colibri land"],
  ["stop|k3f9", "colibri cancel k3f9"],
  ["status|k3f9", "colibri show k3f9"],
  ["land|all", "--ready"],
  ["land|--all", "--ready"],
  ["cancel|all", "--all"],
  ["retry|failed", "--status failed"],
  ["report|yesterday", "--since yesterday"],
  ["pause|.", "--repo ."],
  ["doctor|.", "--repo ."],
  ["show|colibri/k3f9", "k3f9"],
  ["show|k3f9", undefined],
  ["intake-task|--|make|all", undefined],
];

test("a refusal names the option or command that would take what was typed", async () => {
  const colibri = await startColibri();
  const cwd = makeRepo();
  for (const [typed, advice] of TYPED) {
    const { code, stderr } = await colibri.cli(...typed.split("|"), { cwd });
    expect([typed, code > 0, /Did you mean:? (.*)/.exec(stderr)?.[1]]).toEqual([typed, true, advice]);
  }
  expect((await colibri.cli("intake-task", "-t", "x", "--repo", "https://example.com/a")).stderr).toContain("Clone it");
  expect((await colibri.cli("reprot")).stderr).toContain("Did you mean report?");
  expect((await colibri.call("task.list", {})).tasks).toEqual([]);
});

test("numbers are read as people type them, and an ambiguous one is not guessed", () => {
  const amounts = ["3.5", "$3.50", "3,50 $", "３．５", "1,250.25", "1,000", "about 3", ""];
  expect(amounts.map(parseAmount)).toEqual([3.5, 3.5, 3.5, 3.5, 1250.25, undefined, undefined, undefined]);
  const counts = ["-2", "2.0", "100,000", "100.000", "1.1k", "2M", "2.5", "30m", "1,000k", ""];
  expect(counts.map(parseCount)).toEqual([-2, 2, 1e5, 1e5, 1100, 2e6, undefined, undefined, undefined, undefined]);
});
