import { SaxesParser } from "saxes";
import { resultOf, type TestResult, type TestStatus } from "./test-result.ts";

/** JUnit XML, as Maven, Gradle, pytest, Vitest and most other runners write it. */
export function readJunit(xml: string): TestResult[] {
  const results: TestResult[] = [];
  const suites: string[] = [];
  let test: { path: string[]; status: TestStatus } | undefined;
  const parser = new SaxesParser();
  parser.on("error", ({ message }) => {
    // Runners copy what a test printed into the report, control characters and all.
    if (!/disallowed character|malformed character entity/.test(message)) throw new Error(message);
  });
  parser.on("opentag", ({ name: tag, attributes: { name = "", classname = "", message = "" } }) => {
    if (tag === "testsuite") suites.push(name);
    if (tag === "testcase") {
      // Where there is a class, a single suite around it is only the runner's label for the whole run.
      test = { path: [...suites.slice(classname ? 1 : 0), classname, ...name.split(" > ")], status: "passed" };
    }
    if (!test) return;
    if (tag === "skipped" && test.status === "passed") test.status = "skipped";
    if (tag === "failure" || tag === "error") test.status = message === "collection failure" ? "broken" : "failed";
  });
  parser.on("closetag", ({ name: tag }) => {
    if (tag === "testsuite") suites.pop();
    if (tag !== "testcase" || !test) return;
    results.push(...resultOf(test.path, test.status));
    test = undefined;
  });
  parser.write(xml).close();
  return results;
}
