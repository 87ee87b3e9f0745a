import { z } from "zod";
import { clipEnd } from "./clip.ts";
import { Instant } from "./fields.ts";

/** A test that a reviewer wrote to back a finding, and what came of it when Colibri ran the check with it. */
export const FindingTest = z.object({
  path: z.string(),
  result: z
    .enum(["fails", "passes", "not_run"])
    .describe("`fails` bears the finding out, `passes` does not, and `not_run` shows nothing"),
  detail: z.string().describe("The tests that fail or the end of the output, or why it was not run"),
  patch: z.string().optional().describe("The test, as a patch on the revision"),
});
export type FindingTest = z.infer<typeof FindingTest>;

export const Finding = z.object({
  path: z.string().optional().describe("From the top of the repository. Absent when it is about the whole change"),
  line: z.number().optional().describe("In the file as the revision has it, from 1. It may lie outside the diff"),
  endLine: z.number().optional(),
  blocking: z.boolean().describe("The reviewer objects to this. Otherwise it is a note"),
  text: z.string(),
  test: FindingTest.optional(),
});
export type Finding = z.infer<typeof Finding>;

/** What a second agent made of one revision. */
export const Review = z.object({
  reviewer: z.string(),
  verdict: z
    .enum(["pending", "approved", "objected", "none"])
    .describe("`none` is a reviewer that failed or gave no verdict, which is never an approval"),
  summary: z.string().describe("The reviewer's own words, or why there is no verdict"),
  findings: z.array(Finding),
  round: z.number().describe("Counts this change's reviews from 1, and starts again when the operator sends it back"),
  rounds: z.number().describe("An objection in this round or a later one goes to the operator"),
  answer: z.string().optional().describe("What the author said to the round before"),
  at: Instant,
});
export type Review = z.infer<typeof Review>;

/** What a reviewer itself has to say. */
export const Opinion = Review.pick({ summary: true, findings: true }).extend({
  verdict: z.enum(["approved", "objected"]),
});
export type Opinion = z.infer<typeof Opinion>;

const BRIEF_LENGTH = 300;

/** A review for lists and events, with the start of each text and no patches. */
export function briefReview(review: Review): Review {
  const start = (text: string): string => clipEnd(text, BRIEF_LENGTH);
  return {
    ...review,
    summary: start(review.summary),
    answer: review.answer && start(review.answer),
    findings: review.findings.map(({ test, ...finding }) => ({
      ...finding,
      text: start(finding.text),
      test: test && { path: test.path, result: test.result, detail: start(test.detail) },
    })),
  };
}

/** A task passed from one agent to that agent's `escalate`. */
export const Escalation = z.object({
  from: z.string(),
  to: z.string(),
  cause: z
    .enum(["tries", "gave_up", "grade", "review"])
    .describe("It ran out of tries, gave up, did not reach the required grade, or did not satisfy the reviewer"),
  detail: z.string(),
  at: Instant,
});
export type Escalation = z.infer<typeof Escalation>;
