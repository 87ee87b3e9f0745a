import { WHOLE_CHECK } from "../../../ground/protocol/evidence-wording.ts";
import { failuresIn, type Lab, type LabRunOptions, type Run } from "./lab.ts";

const MOST_RUNS = 5;

/** The last run of the check on a commit, once it is known which failures repeat. */
export interface SettledRun extends Run {
  /** What failed every time. */
  failures: string[];
  /** What failed one time and passed another. */
  flaky: string[];
}

interface Settling extends Pick<LabRunOptions, "timeoutMs" | "anew"> {
  /** Failures that have repeated already, on a commit that holds this one. */
  suspects?: string[];
}

/** Runs the check until it passes or a failure has repeated. What is known to be flaky must fail five times. */
export async function settle(
  lab: Lab,
  commit: string,
  { suspects = [], ...options }: Settling = {},
): Promise<SettledRun> {
  const runs: Run[] = [];
  const failed: string[][] = [];
  let failures: string[] = [];
  for (let repeat = 0; ; repeat++) {
    // A failure that names no test may be the probes' doing, so its first repeat goes without them.
    const unprobed = repeat === 1 && failures[0] === WHOLE_CHECK;
    let run = await lab.run(commit, { ...options, repeat, unprobed });
    if (unprobed && run.ending === "passed") {
      const probed = await lab.run(commit, { ...options, repeat });
      if (probed.ending !== "passed") return { ...run, failures: [], flaky: [] };
      run = probed;
    } else if (unprobed) run = runs[0] ?? run;
    runs.push(run);

    const named = failuresIn(run);
    failed.push(run.ending === "passed" ? [] : named.length > 0 ? named : [WHOLE_CHECK]);
    const latest = new Set(failed.at(-1));
    failures = repeat === 0 ? [...latest] : failures.filter((id) => latest.has(id));
    const repeated = failures.some((id) => !lab.knownFlaky.has(id) && (repeat > 0 || suspects.includes(id)));
    if (run.ending === "failed" && !repeated && runs.length < MOST_RUNS) continue;

    const passed = new Set(
      runs.flatMap(({ tests }) => tests.flatMap(({ id, status }) => (status === "passed" ? id : []))),
    );
    const flaky = [...new Set(failed.flat())].filter((id) => run.ending === "passed" || passed.has(id));
    return { ...run, failures: failures.filter((id) => id !== WHOLE_CHECK), flaky };
  }
}

export interface HeadAndBase {
  head: SettledRun;
  /** Only run when the head fails. */
  base?: SettledRun;
  /** The failures that the base does not have. */
  own: string[];
  inherited: string[];
  /** The check fails, and as far as can be told only as it does on the base. */
  onlyInherited: boolean;
}

/** Runs the check on a commit, and tells its real failures from flaky ones and from those that its base has too. */
export async function compareWithBase(lab: Lab, commit: string, baseCommit: string): Promise<HeadAndBase> {
  const head = await settle(lab, commit, { anew: true });
  if (head.ending === "passed") return { head, own: [], inherited: [], onlyInherited: false };
  const base = await settle(lab, baseCommit);
  const before = new Set(base.failures);
  const own = head.failures.filter((id) => !before.has(id));
  const inherited = head.failures.filter((id) => before.has(id));
  const onlyInherited = base.ending === head.ending && own.length === 0 && inherited.length > 0 === before.size > 0;
  return { head, base, own, inherited, onlyInherited };
}
