// The order of candidates. Any test may be wrong, so none decides alone: the best candidate is the one whose being right
// would leave the fewest others with wrong tests.
import type { Choice, Crossing, CrossRun } from "../../../ground/protocol/candidates.ts";
import type { Review } from "../../../ground/protocol/review.ts";
import type { Closing, Grade } from "../../../ground/protocol/revision.ts";

/** What is known of a candidate whose work was not found at fault. */
export interface Standing {
  id: string;
  outcome: Closing["outcome"];
  grade: Grade;
  verdict?: Review["verdict"];
  /** Its tests that fail without its change. */
  proving?: string[];
  files: number;
  /** With its tests, for when the lines of code alone are not known. */
  lines: number;
}

export interface Ranked extends Standing {
  /** The runs of others' tests that count against it. */
  against: CrossRun[];
  /** Those that it fails, whether they count or not. */
  failing: CrossRun[];
  /** How much speaks for the tests that it fails. */
  weight: number;
}

/**
 * A test that fails on the base asks for a change. One that passes there may only record the part of the fault that its
 * author left in. The difference counts for more than one other candidate that passes the test, and for less than two.
 */
const PROOF_WEIGHT = 1.5;

const GRADES: Grade[] = ["proven", "passes", "unchecked", "altered"];
const VERDICTS: Record<Review["verdict"], number> = { approved: 0, pending: 1, none: 1, objected: 2 };

/** 0 for work that its agent calls whole. */
export function shortfallOf({ outcome, files }: Standing): number {
  if (files > 0 && outcome === "finished") return 0;
  if (files > 0 && outcome === "partial") return 1;
  return outcome === "finished" ? 2 : 3;
}

/** Less is better in each, and the first that differs decides. */
const MEASURES = {
  finished: shortfallOf,
  tests: ({ against }) => against.length,
  agreement: ({ weight }) => weight,
  grade: ({ grade }) => GRADES.indexOf(grade),
  review: ({ verdict = "none" }) => VERDICTS[verdict],
  size: ({ lines }) => lines,
} satisfies Partial<Record<Choice["decidedBy"], (one: Ranked) => number>>;

type Measure = keyof typeof MEASURES;

export const firstDifference = (one: Ranked, other: Ranked): Measure | undefined =>
  (Object.keys(MEASURES) as Measure[]).find((name) => MEASURES[name](one) !== MEASURES[name](other));

/** Best first. Those that nothing tells apart stay in the order in which they were named. */
export function rank(standings: Standing[], { runs, codeLines }: Crossing): Ranked[] {
  const isAltered = (id: string): boolean => standings.find((one) => one.id === id)?.grade === "altered";
  // One that rewrote what the check asks needs another's agreement to outvote one that did not.
  const counts = ({ testsOf, on, sharedBy = [] }: CrossRun): boolean =>
    sharedBy.length > 0 || !isAltered(testsOf) || isAltered(on);
  const weightOf = ({ testsOf, failed, sharedBy = [] }: CrossRun): number => {
    const { proving = [] } = standings.find(({ id }) => id === testsOf) ?? {};
    return sharedBy.length + (failed.some((test) => proving.includes(test)) ? PROOF_WEIGHT : 0);
  };
  const ranked = standings.map((one) => {
    const failing = runs.filter(({ on, result }) => on === one.id && result === "fails");
    const against = failing.filter(counts);
    const weight = against.reduce((sum, run) => sum + weightOf(run), 0);
    return { ...one, against, failing, weight, lines: codeLines[one.id] ?? one.lines };
  });
  return ranked.sort((one, other) => {
    const measure = firstDifference(one, other);
    return measure ? MEASURES[measure](one) - MEASURES[measure](other) : 0;
  });
}
