import { z } from "zod";
import { Name } from "./fields.ts";

export const MOST_CANDIDATES = 8;

export const CandidateNames = z.array(Name).min(1).max(MOST_CANDIDATES);
export const BestOf = z.int().min(1).max(MOST_CANDIDATES);

/** How one candidate did on the new and changed tests of another. */
export const CrossRun = z.object({
  testsOf: z.string().describe("The candidate that wrote the tests"),
  on: z.string().describe("The candidate whose code they ran on"),
  result: z
    .enum(["passes", "fails", "does_not_apply"])
    .describe("Tests do not apply if they cannot be built or run without their author's own code"),
  failed: z.array(z.string()).describe("The first 50 tests that fail"),
  sharedBy: z.array(z.string()).optional().describe("Other candidates that pass a test which this one fails"),
  privateNames: z
    .array(z.string())
    .optional()
    .describe("Names and messages that only the author's code has. Tests that use them were left out"),
});
export type CrossRun = z.infer<typeof CrossRun>;

/** What running the candidates' tests on each other showed. `codeLines` is by candidate. */
export const Crossing = z.object({ runs: z.array(CrossRun), codeLines: z.record(z.string(), z.int()) });
export type Crossing = z.infer<typeof Crossing>;

/** A candidate's revision, as it is compared. */
export interface Entrant {
  id: string;
  base: string;
  head: string;
  altered: boolean;
}

export const Choice = z.object({
  candidate: z.string(),
  by: z.enum(["colibri", "operator", "assistant"]).describe("An assistant is a caller without the approve scope"),
  decidedBy: z
    .enum(["operator", "assistant", "alone", "finished", "tests", "agreement", "grade", "review", "size", "order"])
    .describe("The first thing that set it apart from the next best"),
  why: z.string().describe("The same in words"),
  disputed: z
    .boolean()
    .optional()
    .describe("It fails tests of another candidate, so the two read the task differently"),
});
export type Choice = z.infer<typeof Choice>;
