import { Parser, type Result } from "tap-parser";
import { resultOf, type TestResult, type TestStatus } from "./test-result.ts";

const VERSION = /^TAP version \d+$/;
const PLAN = /^1\.\.\d+/;
const POINT = /^(not )?ok (\d+\b|- )/;

/** The TAP streams among other output, less their YAML, which may quote anything. */
function streamsIn(lines: string[]): string[][] {
  const streams: string[][] = [[]];
  let yamlEnd: string | undefined;
  let previous = "";
  for (const line of lines) {
    const text = line.trimStart();
    if (yamlEnd !== undefined) {
      if (line === yamlEnd) yamlEnd = undefined;
    } else if (text === "---" && line !== text && POINT.test(previous)) {
      yamlEnd = line.replace("---", "...");
    } else if (VERSION.test(line)) {
      streams.push([line]);
    } else if (PLAN.test(text) || POINT.test(text) || text.startsWith("# ")) {
      const stream = streams.at(-1) ?? [];
      // Without a version line, a second plan or a second first test starts the next stream.
      const opener = [PLAN, /^(not )?ok 1\b/].find((pattern) => pattern.test(line));
      if (opener && stream.some((earlier) => opener.test(earlier))) streams.push([line]);
      else stream.push(line);
    }
    previous = text;
  }
  return streams.filter((stream) => stream.some((line) => VERSION.test(line) || PLAN.test(line)));
}

const statusOf = ({ ok, skip, todo }: Result): TestStatus => (skip || todo ? "skipped" : ok ? "passed" : "failed");

/** Gathers a parser's results, each under the subtests that hold it. */
function gather(parser: Parser, path: string[], results: TestResult[]): void {
  let before: number | undefined;
  parser.on("child", (child: Parser) => {
    before = results.length;
    gather(child, [...path, child.name], results);
  });
  parser.on("assert", (point: Result) => {
    const within = results.slice(before ?? results.length);
    const status = statusOf(point);
    before = undefined;
    if (within.length === 0) results.push(...resultOf([...path, point.name || `test ${point.id}`], status));
    else if (status === "failed" && within.every((result) => result.status !== "failed")) {
      results.push(...resultOf([...path, point.name], "broken"));
    }
  });
}

/** tape prints a test's name as a comment, and then a point for each assertion. */
function gatherByComment(parser: Parser, results: TestResult[]): void {
  let name = "";
  let test: TestResult | undefined;
  parser.on("comment", (comment: string) => {
    name = comment.slice(1).trim();
    test = undefined;
  });
  parser.on("assert", (point: Result) => {
    const status = statusOf(point);
    if (!test) {
      test = { id: name, name, status };
      results.push(test);
    } else if (status === "failed" || test.status === "skipped") test.status = status;
  });
}

function readStream(stream: string[]): TestResult[] {
  const results: TestResult[] = [];
  const parser = new Parser();
  const isTape = stream[1]?.startsWith("# ") && !stream.some((line) => /^(# Subtest|(not )?ok \d+ - )/.test(line));
  if (isTape) gatherByComment(parser, results);
  else gather(parser, [], results);
  parser.end(`${stream.join("\n")}\n`);
  const whole = parser.count === parser.planEnd || parser.planEnd === 0;
  return whole ? results : [...results, ...resultOf(["the plan of its TAP output"], "broken")];
}

/** Any TAP, which is also what node:test prints before Node 23. */
export const readTap = (lines: string[]): TestResult[] => streamsIn(lines).flatMap(readStream);
