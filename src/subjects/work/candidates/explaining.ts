import type { Choice, CrossRun } from "../../../ground/protocol/candidates.ts";
import { WHOLE_CHECK } from "../../../ground/protocol/evidence-wording.ts";
import { counted } from "../../../ground/protocol/wording.ts";
import type { TaskRow } from "../../tasks/row.ts";
import { laneOf, workOf } from "../../tasks/row.ts";
import { firstDifference, type Ranked } from "./ranking.ts";

export function nameOf(candidate: TaskRow): string {
  const agent = candidate.agent ?? laneOf(candidate).agent;
  return agent === undefined ? candidate.id : `${candidate.id} (${agent})`;
}

/** What became of a candidate that cannot be chosen. */
export function fateOf(candidate: TaskRow): string {
  const { status, reason } = candidate;
  if (workOf(candidate).rejected) return `${nameOf(candidate)} was rejected`;
  const fate = status === "failed" ? "failed" : status === "cancelled" ? "was cancelled" : "had not finished";
  return `${nameOf(candidate)} ${fate}${reason ? ` (${reason})` : ""}`;
}

const SHORT_OF = {
  finished: "changed nothing",
  partial: "did only part of the task",
  blocked: "is blocked",
  check_wrong: "says that the check is wrong",
};

/** Says why the first of a ranking is first. `problem` is what kept the tests from being run on each other. */
export function explain(ranked: Ranked[], candidates: TaskRow[], problem?: string): Choice {
  const [best, next] = ranked as [Ranked, Ranked?];
  const name = (id: string): string => nameOf(candidates.find((one) => one.id === id) as TaskRow);
  const failing = ({ failing: runs }: Ranked): string => {
    const one = ({ testsOf, failed: [first] }: CrossRun): string =>
      `${name(testsOf)}${first === undefined || first === WHOLE_CHECK ? "" : `, as in ${JSON.stringify(first)}`}`;
    return `fails the tests of ${runs.map(one).join(" and of ")}`;
  };
  const behind = (other: Ranked): string => {
    switch (firstDifference(best, other)) {
      case "finished":
        return SHORT_OF[other.outcome];
      case "tests":
        return failing(other);
      case "agreement":
        return `${failing(other)}, and more speaks for those`;
      case "grade":
        return `is graded ${other.grade}, against ${best.grade}`;
      case "review":
        return other.verdict === "objected" ? "has its reviewer's objection" : "lacks its reviewer's approval";
      case "size":
        return `changes more code: ${counted(other.lines, "line")}, against ${best.lines}`;
      case undefined:
        return "did as well, and was named later";
    }
  };
  const disputed = best.failing.length > 0;
  const why = [
    `${name(best.id)} was chosen${next ? "" : ", as the only one that finished"}.`,
    ...ranked.slice(1).map((other) => `${name(other.id)} ${behind(other)}.`),
    ...candidates.filter(({ id }) => !ranked.some((one) => one.id === id)).map((one) => `${fateOf(one)}.`),
    disputed && `The candidates disagree: the chosen one ${failing(best)}.`,
    problem && `Their tests could not be run on each other. ${problem}`,
  ];
  return {
    candidate: best.id,
    by: "colibri",
    decidedBy: next ? (firstDifference(best, next) ?? "order") : "alone",
    why: why.filter(Boolean).join(" "),
    disputed: disputed || undefined,
  };
}
