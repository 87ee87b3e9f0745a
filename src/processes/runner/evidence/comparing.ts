// What the results of several runs say about each test.
import { clipEnd } from "../../../ground/protocol/clip.ts";
import type { Alteration, Tests } from "../../../ground/protocol/evidence.ts";
import type { Run } from "./lab.ts";
import type { Sources } from "./renames.ts";
import type { TestResult, TestStatus } from "./results/test-result.ts";

export const MOST_FILES = 20;
const MOST_NAMES = 50;
const LONGEST_NAME = 300;

export function listed(ids: Iterable<string>): Tests | undefined {
  const all = [...new Set(ids)];
  const names = all.slice(0, MOST_NAMES).map((id) => clipEnd(id, LONGEST_NAME));
  return all.length > 0 ? { count: all.length, names } : undefined;
}

export const idsOf = (tests: TestResult[]): string[] => tests.map(({ id }) => id);

export const having = (run: Run | undefined, ...statuses: TestStatus[]): TestResult[] =>
  run?.tests.filter(({ status }) => statuses.includes(status)) ?? [];

const statuses = (run: Run): Map<string, TestStatus> => new Map(run.tests.map(({ id, status }) => [id, status]));

export interface Fates {
  /** Tests that pass, and that the base does not have under any name. */
  added: TestResult[];
  changed: TestResult[];
  gone: TestResult[];
  alterations: Alteration[];
}

/** Follows each test from the base to the head, whose check passed. `old` is the base's tests on the new code. */
export function fatesOf(base: Run, old: Run, head: Run, sources: Sources): Fates {
  const [onBase, onOld, onHead] = [statuses(base), statuses(old), statuses(head)];
  // A base that does not load, or that stops at its first failure, names fewer tests than it has.
  const unnamed = base.ending === "passed" ? [] : having(old, "passed").filter(({ id }) => !onBase.has(id));
  const ran = [...having(base, "passed", "failed"), ...unnamed];
  const passing = having(head, "passed");
  const fresh = passing.filter(({ id }) => !onBase.has(id) && (old === head || !onOld.has(id)));
  // A suite whose hook fails is reported in the place of its tests.
  const isSuite = ({ id }: TestResult): boolean =>
    onBase.get(id) === "failed" && passing.some((test) => test.id.startsWith(`${id} > `));
  const absent = ran.filter((test) => !onHead.has(test.id) && !isSuite(test));
  const successors = sources.successors(absent, fresh);
  // A test that was never seen to pass on the new code as it stood may be renamed, but not rewritten.
  const carriedOn = (test: TestResult): boolean => {
    const successor = successors.get(test);
    return Boolean(successor && (onOld.get(test.id) === "passed" || !sources.differ(test, successor)));
  };
  const neverMended = (test: TestResult): boolean =>
    test.status === "failed" && old.ending === "passed" && !onOld.has(test.id) && sources.differ(test, test);
  const notRun = [
    ...absent.filter((test) => !carriedOn(test)),
    ...ran.filter((test) => onHead.has(test.id) && neverMended(test)),
  ];
  // One that passes only as the revision has it does not run as it stood.
  const skipped = ran.filter(({ id }) => onHead.get(id) === "skipped" || onOld.get(id) === "skipped");
  const tolerated = (id: string): boolean => base.ending === "passed" && onBase.get(id) !== "passed";
  const ignored = having(head, "failed", "broken").filter(({ id }) => !tolerated(id));

  const lost: [Alteration["how"], TestResult[]][] = [
    ["skipped", skipped],
    [head.unreadable ? "unreadable" : "not_run", notRun],
    ["failure_ignored", ignored],
  ];
  const renamed = new Set(successors.values());
  return {
    added: fresh.filter((test) => !renamed.has(test)),
    changed: [
      ...ran.filter((test) => onHead.has(test.id) && sources.differ(test, test)),
      ...[...successors].flatMap(([test, successor]) => (sources.differ(test, successor) ? [test] : [])),
    ],
    gone: [...skipped, ...notRun],
    alterations: lost.flatMap(([how, tests]) => (tests.length > 0 ? [{ how, tests: listed(idsOf(tests)) }] : [])),
  };
}
