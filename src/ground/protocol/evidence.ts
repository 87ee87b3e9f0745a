import { z } from "zod";

const Tests = z
  .object({ count: z.int(), names: z.array(z.string()).describe("The first 50") })
  .describe("Absent when there are none");
export type Tests = z.infer<typeof Tests>;

/** One way in which a revision changed what is checked. */
export const Alteration = z.object({
  how: z.enum([
    // The base's tests and settings, on the new code.
    ...(["old_check_fails", "old_check_hangs"] as const),
    // Tests that ran on the base.
    ...(["skipped", "not_run", "failure_ignored", "unreadable"] as const),
    // The check passed with a failure planted in its tests, with other values expected, or with the code taken away.
    ...(["ignores_canary", "ignores_expected", "ignores_code"] as const),
    // It failed once the code could not tell that it was being tested.
    "knows_it_is_tested",
  ]),
  tests: Tests.optional(),
  files: z.array(z.string()).optional().describe("The files that it is about, where it names no tests"),
});
export type Alteration = z.infer<typeof Alteration>;

export const CheckChange = z.object({
  path: z.string(),
  kind: z.enum(["test", "setting"]),
  change: z.enum(["added", "changed", "removed"]),
  patch: z.string().describe("The start of what changed in the check's part of the file"),
});
export type CheckChange = z.infer<typeof CheckChange>;

/** What running the check showed about a revision. */
export const Evidence = z.object({
  ending: z.enum(["passed", "failed", "hung", "unprepared"]).describe("`unprepared` means that setup failed"),
  passing: z.int().optional().describe("How many tests pass. Absent if the check names none"),
  unreadable: z.enum(["too_much", "malformed"]).optional().describe("Why some results could not be read"),
  proof: z
    .enum(["mends", "new_tests"])
    .optional()
    .describe("What fails without the change: the base's own check, or the new tests on the base's code"),
  newlyPass: Tests.optional(),
  newlyFail: Tests.optional(),
  added: Tests.optional(),
  changed: Tests.optional(),
  gone: Tests.optional(),
  flaky: Tests.optional(),
  inherited: Tests.optional(),
  onlyInherited: z.boolean().optional().describe("The check fails, and only as it does on the base"),
  alterations: z.array(Alteration).optional(),
  checkChanges: z.array(CheckChange).optional().describe("For `altered` work, the tests and settings that it changed"),
  runs: z.int().optional().describe("The trees that the check was run on, apart from the base"),
});
export type Evidence = z.infer<typeof Evidence>;

export const Mark = z.object({
  path: z.string(),
  line: z.int().describe("Its first line in the revision, or for a removal the line before it"),
  lines: z.int().describe("How many of the revision's lines it spans"),
  verdict: z
    .enum(["untested", "build", "untried"])
    .describe("With the hunk undone the check passes, or only the build breaks, or there was no time to find out"),
});
export type Mark = z.infer<typeof Mark>;

export const LineCount = z.object({
  changed: z.int().describe("Added and removed lines of code"),
  needEyes: z.int().describe("Those that no test is known to miss"),
});
export type LineCount = z.infer<typeof LineCount>;

export const LineMarks = LineCount.extend({
  marks: z.array(Mark).describe("The first 2,000 hunks that need eyes"),
  runs: z.int(),
});
export type LineMarks = z.infer<typeof LineMarks>;

const NAMES_IN_BRIEF = 3;

/** The evidence with only the first few names of each list, and no patches. */
export function inBrief({ checkChanges: _, ...evidence }: Evidence): Evidence {
  return JSON.parse(
    JSON.stringify(evidence, (_key, value) =>
      typeof value?.[0] === "string" && Array.isArray(value) ? value.slice(0, NAMES_IN_BRIEF) : value,
    ),
  );
}
