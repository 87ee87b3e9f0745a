// Reviews and escalations in words, for people and for agents. Like all wording, it is not yet escaped for any medium.
import type { Escalation, Finding, FindingTest, Review } from "./review.ts";
import { counted } from "./wording.ts";

const TEST_RESULTS: Record<FindingTest["result"], string> = {
  fails: "fails",
  passes: "passes, and so does not bear this out",
  not_run: "shows nothing",
};

export const REVIEW_VERDICTS: Record<Review["verdict"], string> = {
  pending: "in review",
  approved: "approved",
  objected: "objected to",
  none: "no verdict",
};

export const ESCALATION_CAUSES: Record<Escalation["cause"], string> = {
  tries: "ran out of tries",
  gave_up: "gave up",
  grade: "did not reach the required grade",
  review: "did not satisfy the reviewer",
};

export const objectionsIn = ({ findings }: Pick<Review, "findings">): Finding[] =>
  findings.filter(({ blocking }) => blocking);

export function findingLine({ path, line, endLine, blocking, text }: Finding): string {
  const place = [path, line && [line, endLine].filter(Boolean).join("-")].filter(Boolean).join(":");
  return `${blocking ? "Objection" : "Note"}${place && ` at ${place}`}: ${text}`;
}

export const testLine = ({ path, result, detail }: FindingTest): string =>
  `The reviewer's test in ${path} ${TEST_RESULTS[result]}. ${detail}`.trimEnd();

/** A finding, and under it what came of its test. */
export const findingLines = (finding: Finding): string[] =>
  finding.test ? [findingLine(finding), testLine(finding.test)] : [findingLine(finding)];

export function reviewLine(review: Review): string {
  const { reviewer, verdict, summary, round, findings } = review;
  const when = round > 1 ? ` in round ${round}` : "";
  const said = summary ? `: ${summary}` : ".";
  switch (verdict) {
    case "pending":
      return `Reviewer ${reviewer} has yet to give its verdict${when}.`;
    case "approved":
      return `Reviewer ${reviewer} approves${when}${findings.length > 0 ? `, with ${counted(findings.length, "note")}` : ""}${said}`;
    case "objected":
      return `Reviewer ${reviewer} objects${when}${said}`;
    case "none":
      return `Reviewer ${reviewer} gave no verdict. ${summary}`;
  }
}

/** The verdict, and the first few objections. */
export function reviewLines(review: Review | undefined, most = 3): string[] {
  if (!review) return [];
  const objections = objectionsIn(review);
  const more = objections.length > most ? [`And ${counted(objections.length - most, "more objection")}.`] : [];
  return [reviewLine(review), ...objections.slice(0, most).flatMap(findingLines), ...more];
}

export const escalationLine = ({ from, to, cause }: Escalation): string =>
  `Agent ${from} ${ESCALATION_CAUSES[cause]}, so ${to} took over.`;
