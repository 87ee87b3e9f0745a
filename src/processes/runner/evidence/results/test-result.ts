/** `broken` stands for a file, package or hook that failed before its tests could run. It is not a test. */
export type TestStatus = "passed" | "failed" | "skipped" | "broken";

export interface TestResult {
  /** Its file or package, its suites and its own name, joined by " > ". */
  id: string;
  /** As its source would spell it. */
  name: string;
  status: TestStatus;
}

/** What runners call the stand-in for a test file, or for a hook, that failed. */
const NOT_A_TEST =
  /^\S+\.([cm]?[jt]sx?|py)$|^"(before|after) (all|each)" hook|^(\(unnamed\)|initializationError|(setUp|tearDown)(Class|Module)|)$/;

/** Gives nothing for a stand-in that did not fail: node:test calls a file that ran no test a passed test. */
export function resultOf(path: string[], status: TestStatus): TestResult[] {
  const name = path.at(-1) ?? "";
  const id = [...new Set(path)].filter(Boolean).join(" > ");
  const standsIn = NOT_A_TEST.test(name) && (!/\.\w+$/.test(name) || id === name);
  if (!standsIn) return [{ id, name, status }];
  return status === "failed" || status === "broken" ? [{ id, name, status: "broken" }] : [];
}
