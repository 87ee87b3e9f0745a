// Readers for the runners that have no report file to ask for. Each is given all of the output, whoever printed it.
import { resultOf, type TestResult, type TestStatus } from "./test-result.ts";

const STATUSES: Record<string, TestStatus> = {
  PASS: "passed",
  pass: "passed",
  ok: "passed",
  "✔": "passed",
  FAIL: "failed",
  FAILED: "failed",
  fail: "failed",
  "✖": "failed",
};

const statusOf = (word = ""): TestStatus => STATUSES[word] ?? "skipped";

/** `go test -json` wraps each line that `-v` would print. */
function unwrapGo(line: string): string {
  const [, quoted] = /^\{"(?:Time|Action)":.*"Output":("(?:[^"\\]|\\.)*")/.exec(line) ?? [];
  return quoted ? JSON.parse(quoted).trimEnd() : line;
}

/** A package's name comes after its tests. */
export function readGo(lines: string[]): TestResult[] {
  const results: TestResult[] = [];
  const pending = new Map<string, [name: string, status: TestStatus][]>();
  for (const raw of lines) {
    // With -json the lines of several packages are mixed, and each names its own.
    const [, from = ""] = (raw.startsWith("{") && /"Package":"([^"]*)"/.exec(raw)) || [];
    const line = unwrapGo(raw);
    const [, word, name] = /--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/.exec(line) ?? [];
    if (name) pending.getOrInsert(from, []).push([name, statusOf(word)]);
    const [, verdict, pkg] = /^(ok {2}|FAIL)\t(\S+)/.exec(line) ?? [];
    if (!pkg) continue;
    const tests = pending.get(from) ?? [];
    pending.delete(from);
    for (const [test, status] of tests) results.push(...resultOf([pkg, ...test.split("/")], status));
    if (verdict === "FAIL" && tests.every(([, status]) => status !== "failed")) {
      results.push(...resultOf([pkg], "broken"));
    }
  }
  return results;
}

export function readCargo(lines: string[]): TestResult[] {
  const results: TestResult[] = [];
  let target = "";
  for (const line of lines) {
    const [, binary, crate] = /^ +(?:Running .*\/deps\/(\w+)-\w+\)?|Doc-tests (\S+))$/.exec(line) ?? [];
    target = binary ?? crate ?? target;
    const [, name, word] = /^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b/.exec(line) ?? [];
    // A doctest is named by its line, which any edit above it changes.
    if (name) results.push(...resultOf([target, ...name.replace(/ ?\(line \d+\)/, "").split("::")], statusOf(word)));
  }
  return results;
}

/** What a test prints comes between its name and its verdict, so failures are taken from the summary. */
export function readUnittest(lines: string[]): TestResult[] {
  const results: TestResult[] = [];
  let tests = new Map<string, { path: string[]; status: TestStatus }>();
  let current: { status: TestStatus } | undefined;
  for (const line of lines) {
    const [, failure, name, owner] = /^(FAIL: |ERROR: )?(\w+) \(([\w.]+)\)(?= \.\.\. | \(| \[|$)/.exec(line) ?? [];
    if (name && owner) {
      const path = [owner.replace(new RegExp(`\\.${name}$`), ""), name];
      current = tests.getOrInsert(path.join(), { path, status: "passed" });
      if (failure) current.status = owner.includes("_FailedTest") ? "broken" : "failed";
    }
    if (current && /(^| \.\.\. )(skipped ['"].*|expected failure)$/.test(line)) current.status = "skipped";
    if (!/^Ran \d+ tests? in /.test(line)) continue;
    for (const { path, status } of tests.values()) results.push(...resultOf(path, status));
    tests = new Map();
  }
  return results;
}

export function readBun(lines: string[]): TestResult[] {
  const results: TestResult[] = [];
  let file: string | undefined;
  for (const line of lines) {
    if (/^bun test v\d/.test(line)) file = "";
    // The summary repeats the tests that failed or were skipped.
    if (/^(\d+ tests? (failed|skipped|todo):|Ran \d+ tests? across .*)$/.test(line)) file = undefined;
    if (file === undefined) continue;
    file = /^(\S.*[._](?:test|spec)\.[cm]?[jt]sx?):$/.exec(line)?.[1] ?? file;
    const [, word, name] = /^\((pass|fail|skip|todo)\) (.+?)(?: \[[\d.]+m?s\])?$/.exec(line) ?? [];
    if (name) results.push(...resultOf([file, ...name.split(" > ")], statusOf(word)));
    if (line === "# Unhandled error between tests") results.push(...resultOf([file], "broken"));
  }
  return results;
}

/** node:test's `spec` reporter, its default from Node 23. */
export function readNodeSpec(lines: string[]): TestResult[] {
  const results: TestResult[] = [];
  let run: TestResult[] = [];
  let suites: string[] = [];
  for (const line of lines) {
    if (/^ℹ tests \d+$/.test(line)) results.push(...run);
    // What follows the summary repeats the failures.
    if (/^(ℹ tests \d+|> .*)$/.test(line)) run = [];
    const [, indent = "", mark, name = "", directive] =
      /^( *)([▶✔✖﹣⚠]) (.+?)(?: \([\d.]+ms\)( # .*)?)?$/.exec(line) ?? [];
    if (!mark) continue;
    const depth = indent.length / 2;
    const closes = suites[depth] === name;
    suites = suites.slice(0, depth);
    if (closes || line === "✖ failing tests:") continue;
    if (mark === "▶") suites.push(name);
    else run.push(...resultOf([...suites, name], directive ? "skipped" : statusOf(mark)));
  }
  return results;
}
