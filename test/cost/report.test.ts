import { expect, test } from "bun:test";
import { toCsv } from "../../src/faces/cli/commands/cost/csv.ts";
import { makeRepo } from "../support/repo.ts";
import { CALL_USD, startSpending } from "./spending.ts";

test("cost adds up by task, agent, model, repository and day, as a chart, JSON and CSV", async () => {
  const { colibri, calls } = await startSpending();
  const repo = makeRepo();
  expect((await colibri.cli("cost")).stdout).toContain("No model has been called");
  const cheap = await colibri.finished(calls(1, { title: '=SUM(1,"2")\x1b[2J' }));
  const dear = await colibri.finished(calls(2, { repo }));
  const rows = async (...args) =>
    (await colibri.json("cost", "--by", ...args)).rows.map((row) => [row.name, row.costUsd]);

  expect(await rows("task")).toEqual([
    [dear.id, 2 * CALL_USD],
    [cheap.id, CALL_USD],
  ]);
  expect(await rows("repo")).toEqual([
    [repo, 2 * CALL_USD],
    ["", CALL_USD],
  ]);
  expect(await rows("agent")).toEqual([["coder", 0.0135]]);
  expect(await rows("model")).toEqual([["small", 0.0135]]);
  expect(await rows("day")).toEqual([[expect.stringMatching(/^\d{4}-\d\d-\d\d$/), 0.0135]]);
  expect(await colibri.json("cost", "--by", "task", "--limit", "1")).toMatchObject({ more: true, total: { calls: 3 } });

  const chart = (await colibri.cli("cost", "--by", "task")).stdout;
  expect(chart.match(/█+/g).map(({ length }) => length)).toEqual([20, 10]);
  expect(chart).not.toContain("\x1b");
  const csv = (await colibri.cli("cost", "--by", "task", "--csv")).stdout.split("\n");
  expect(csv[0]).toStartWith('"task","title","calls","costUsd"');
  expect(csv[2]).toContain(String.raw`"'=SUM(1,""2"")\e[2J",1,0.0045,`);
});

test.each(["=1+1", "+1", "-1", "@a", " =1", "12e45678", "00123456"])("%j stays text in a spreadsheet", (text) => {
  expect(toCsv([[text, 1.5, null]])).toBe(`"'${text}",1.5,`);
});
