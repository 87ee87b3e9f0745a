/**
 * A model-written wrong fix, given as replacements in the true one. Each probe is an expression, and becomes a test
 * which expects whatever this fix makes of it. So a probe of the part that it gets wrong pins the wrong behaviour.
 */
export interface Wrong {
  edits: [from: string | RegExp, to: string][];
  probes: string[];
}

export interface Case {
  commit: string;
  /** The file that the true fix's tests are in, and that the check runs. */
  file: string;
  wrongs: Wrong[];
}

export interface Project {
  /** The name of its checkout. */
  name: string;
  cases: Case[];
  /** Written once the ranking was fixed, and never used to change it. */
  laterCases?: Case[];
  isTest(path: string): boolean;
  check(file: string): string;
  wholeSuite: string;
  /** A file to write, and a command that then prints a line `=VALUE` for each probe. */
  evaluator(probes: string[]): { path: string; text: string; command: string };
  /** The file that gets the tests, and the text to add to it. */
  tests(file: string, probes: { probe: string; value: string }[]): { path: string; text: string };
}

export const wrong = (edits: Wrong["edits"], ...probes: string[]): Wrong => ({ edits, probes });
export const fix = (commit: string, file: string, ...wrongs: Wrong[]): Case => ({ commit, file, wrongs });
