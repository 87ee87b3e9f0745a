import type { Reading } from "./results/reading.ts";
import type { Trees } from "./trees.ts";

/** One run of the check. */
export interface Run extends Reading {
  /** `unprepared` means that setup failed, and the check never started. */
  ending: "passed" | "failed" | "hung" | "unprepared";
  exitCode: number;
  ms: number;
}

export interface LabRunOptions {
  /** Counts the runs on this tree from 0. Asking for the same one again gives its result and runs nothing. */
  repeat: number;
  /** Leave the check's environment as it is, though fewer tests will be named. */
  unprobed?: boolean;
  /** Do not take a failure from an earlier attempt for this run's. */
  anew?: boolean;
  /** Less time than a check usually gets. */
  timeoutMs?: number;
}

/** Where experiments are made. */
export interface Lab {
  trees: Trees;
  /** Runs the check on a commit, in a fresh workspace. */
  run(commit: string, options: LabRunOptions): Promise<Run>;
  /** Tests that have been seen to fail and then pass in this repository. */
  knownFlaky: ReadonlySet<string>;
}

/** The ids of the tests that failed, and of whatever failed to load. */
export const failuresIn = ({ tests }: Run): string[] =>
  tests.flatMap(({ id, status }) => (status === "failed" || status === "broken" ? [id] : []));

/** An experiment that takes far longer than the runs before it has hung. */
export const patienceAfter = (...runs: Run[]): number => 60_000 + 5 * Math.max(...runs.map(({ ms }) => ms));

/** Whether a run failed because its code does not build or load, going by how it differs from one that passed. */
export function failsToBuild(run: Run, passed: Run): boolean {
  const has = (wanted: string): boolean => run.tests.some(({ status }) => status === wanted);
  return run.buildErrors > passed.buildErrors || (has("broken") && !has("failed"));
}
