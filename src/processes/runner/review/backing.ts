// A reviewer's word that a test fails counts for nothing, so Colibri runs it.
import { clipEnd, clipStart } from "../../../ground/protocol/clip.ts";
import type { FindingTest } from "../../../ground/protocol/review.ts";
import { type GradingInput, sortChanges } from "../evidence/files/sorting.ts";
import { failsToBuild, type Lab, patienceAfter } from "../evidence/lab.ts";
import { settle } from "../evidence/repeats.ts";
import { decoded } from "../evidence/trees.ts";

const PATCH_LENGTH = 8000;
const OUTPUT_LENGTH = 500;
const MOST_NAMED = 5;

/**
 * Runs the check on the revision with one file as the reviewer left it. Only the tests in that file are taken, so
 * nothing that the reviewer did to the code can be what fails. `text` has one character a byte.
 */
export async function runBackingTest(
  lab: Lab,
  question: GradingInput,
  path: string,
  text: string,
): Promise<FindingTest> {
  const { trees } = lab;
  const { head } = question;
  const notRun = (detail: string, patch?: string): FindingTest => ({ path, result: "not_run", detail, patch });
  const mode = (await trees.files(head)).get(path)?.mode ?? (text.startsWith("#!") ? "100755" : "100644");
  const whole = await trees.compose(head, new Map([[path, { mode, text }]]));
  const change = (await sortChanges(trees, { ...question, base: head, head: whole })).changes.find(
    (one) => one.path === path,
  );
  if (!change) return notRun("The reviewer left that file as it was.");
  if (change.alters !== "test" || !change.withOldCode) return notRun("What the reviewer changed there is not a test.");

  const hunks = decoded(await trees.patch(change.before?.text, change.withOldCode.text, 3));
  const patch = clipEnd(
    `--- ${change.before ? `a/${path}` : "/dev/null"}\n+++ b/${path}\n${hunks.replace(/\n$/, "")}\n`,
    PATCH_LENGTH,
  );
  const before = await settle(lab, head);
  const commit = await trees.compose(head, new Map([[path, change.withOldCode]]));
  const run = await settle(lab, commit, { timeoutMs: patienceAfter(before) });
  const output = clipStart(run.output.trim(), OUTPUT_LENGTH);
  if (run.ending === "passed") return { path, result: "passes", detail: "", patch };
  if (run.ending === "hung") return notRun("With it the check does not end in time.", patch);
  if (run.ending === "unprepared" || failsToBuild(run, before))
    return notRun(`It does not build or load: ${output}`, patch);
  const failures = run.failures.filter((id) => !before.failures.includes(id));
  if (failures.length === 0 && before.ending !== "passed") return notRun("The check fails without it too.", patch);
  const named = clipEnd(failures.slice(0, MOST_NAMED).join(", "), OUTPUT_LENGTH);
  return { path, result: "fails", detail: named ? `Failing: ${named}.` : `The check ends with: ${output}`, patch };
}
