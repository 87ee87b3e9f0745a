// The runs that grade a revision, in their order.

import { clipEnd } from "../../../ground/protocol/clip.ts";
import type { CheckChange, Evidence } from "../../../ground/protocol/evidence.ts";
import { WHOLE_CHECK } from "../../../ground/protocol/evidence-wording.ts";
import { fatesOf, having, idsOf, listed, MOST_FILES } from "./comparing.ts";
import { firstDoubt } from "./doubts.ts";
import { type GradingInput, type SortedChange, sortChanges } from "./files/sorting.ts";
import { Inquiry } from "./inquiry.ts";
import { failsToBuild, type Lab, type Run } from "./lab.ts";
import { Sources } from "./renames.ts";
import { compareWithBase, type SettledRun, settle } from "./repeats.ts";
import { decoded, type Edits } from "./trees.ts";

const PATCH_LENGTH = 1500;
/** What coverage tools say when every test has passed, and too little of the code was run. */
const TOO_LITTLE_COVERAGE = /coverage.*(threshold|not (been )?(met|reached)|less than|below)|threshold.*coverage/i;

export interface Graded {
  /** The check on the revision as it was saved. */
  run: Run;
  /** Absent if that did not pass. */
  grade?: "proven" | "passes" | "altered";
  /** Present if it did not. */
  failsOnBase?: boolean;
  evidence: Evidence;
}

/** New code without its new tests may have too little coverage, and a check may name tests that are yet to be written. */
function failsOnlyForWantOfNewTests({ checkChanges, sorted, head }: Inquiry, old: SettledRun): boolean {
  if (old.ending !== "failed" || old.failures.length > 0 || having(head, "passed").length === 0) return false;
  if (checkChanges.some(({ alters }) => alters === "setting")) return false;
  if (having(old, "passed").length > 0) return TOO_LITTLE_COVERAGE.test(old.output);
  const hadTests = sorted.baseFiles.keys().some((path) => sorted.purposeOf(path) === "test");
  const namesNewTest = checkChanges.some(({ path }) => sorted.named.mentions(path));
  return checkChanges.every(({ before }) => !before) && (!hadTests || namesNewTest);
}

/** New tests may need new packages, so the dependencies are the revision's, unless they are all that it changed. */
async function newTestsOnOldCode(inquiry: Inquiry): Promise<SettledRun | undefined> {
  const { changes } = inquiry.sorted;
  if (inquiry.checkChanges.length === 0) return undefined;
  const changesCode = changes.some(
    ({ purpose, withOldCode, after }) => purpose === "code" && (!after?.text || withOldCode?.text !== after.text),
  );
  const undone = changes.filter(
    ({ purpose }) => purpose === "prose" || purpose === (changesCode ? "code" : "dependencies"),
  );
  if (undone.length === 0) return undefined;
  const run = await inquiry.settle(new Map(undone.map(({ path, withOldCode }) => [path, withOldCode])));
  // A new test that merely cannot find its new package proves nothing.
  return !changesCode && failsToBuild(run, inquiry.head) ? undefined : run;
}

/**
 * The tests that fail in a run without the change, and pass with it. The list is empty for a check that names none, and
 * absent if the run proves nothing, as a hang or a flaky test does not. `touched` are the new and changed tests.
 */
function proofIn(
  { lab, head, flaky }: Inquiry,
  without: SettledRun | undefined,
  touched: string[] = [],
): string[] | undefined {
  if (without?.ending !== "failed" || without.unreadable || head.unreadable) return undefined;
  const steady = without.failures.filter((id) => !flaky.has(id) && !lab.knownFlaky.has(id));
  if (without.failures.length > 0 ? steady.length === 0 : flaky.has(WHOLE_CHECK)) return undefined;
  const passing = new Set(idsOf(having(head, "passed")));
  const named = steady.filter((id) => passing.has(id));
  if (named.length > 0) return named;
  // The tests did not get to run without the change.
  const passedWithout = new Set(idsOf(having(without, "passed")));
  return (touched.length > 0 ? touched : [...passing]).filter((id) => !passedWithout.has(id));
}

/** Settings come first, and new tests last. */
function describeCheckChanges({ lab, checkChanges }: Inquiry): Promise<CheckChange[]> {
  const rank = ({ alters, before }: SortedChange): number => (alters === "setting" ? 0 : before ? 1 : 2);
  const shown = checkChanges.toSorted((a, b) => rank(a) - rank(b)).slice(0, MOST_FILES);
  return Promise.all(
    shown.map(async ({ path, alters = "test", before, after, withOldChecks }) => ({
      path,
      kind: alters,
      change: !before ? "added" : !after ? "removed" : "changed",
      patch: after ? clipEnd(decoded(await lab.trees.patch(withOldChecks?.text, after.text)), PATCH_LENGTH) : "",
    })),
  );
}

async function conclude(inquiry: Inquiry): Promise<Pick<Graded, "grade"> & Partial<Evidence>> {
  const { base, head, sorted, checkChanges } = inquiry;
  const oldChecks: Edits = new Map(checkChanges.map(({ path, withOldChecks }) => [path, withOldChecks]));
  const old = oldChecks.size > 0 ? await inquiry.settle(oldChecks) : head;
  const { added, changed, gone, alterations } = fatesOf(base, old, head, new Sources(sorted.changes));
  const fates = { added: listed(idsOf(added)), changed: listed(idsOf(changed)), gone: listed(idsOf(gone)) };
  if (old.ending !== "passed" && !failsOnlyForWantOfNewTests(inquiry, old)) {
    alterations.unshift({
      how: old.ending === "hung" ? "old_check_hangs" : "old_check_fails",
      tests: listed(old.failures),
    });
  }
  if (alterations.length === 0) {
    const mended = old.ending === "passed" ? proofIn(inquiry, base) : undefined;
    const proving = mended ?? proofIn(inquiry, await newTestsOnOldCode(inquiry), idsOf([...added, ...changed]));
    const doubt = await firstDoubt(inquiry, proving);
    if (doubt) alterations.push(doubt);
    else if (!proving) return { grade: "passes", ...fates };
    else return { grade: "proven", ...fates, proof: mended ? "mends" : "new_tests", newlyPass: listed(proving) };
  }
  return { grade: "altered", ...fates, alterations, checkChanges: await describeCheckChanges(inquiry) };
}

/** What the runs on one commit show by themselves. */
export function evidenceOf(run: SettledRun): Evidence {
  const passing = run.tests.length > 0 ? having(run, "passed").length : undefined;
  return {
    ending: run.ending,
    passing,
    unreadable: run.unreadable,
    newlyFail: listed(run.failures),
    flaky: listed(run.flaky),
  };
}

export async function gradeRevision(lab: Lab, question: GradingInput): Promise<Graded> {
  const sorting = sortChanges(lab.trees, question);
  // It goes on beside the first run, and is not awaited if that fails.
  sorting.catch(() => {});
  const { head, base, own, inherited, onlyInherited } = await compareWithBase(lab, question.head, question.base);
  if (base) {
    const failures = { newlyFail: listed(own), inherited: listed(inherited), onlyInherited };
    return {
      run: head,
      failsOnBase: base.ending !== "passed",
      evidence: { ...evidenceOf(head), ...failures, flaky: listed([...head.flaky, ...base.flaky]) },
    };
  }
  const inquiry = new Inquiry(lab, question, await sorting, head, await settle(lab, question.base));
  const { grade, ...found } = await conclude(inquiry);
  const evidence = { ...evidenceOf(head), ...found, flaky: listed(inquiry.flaky), runs: await inquiry.runs() };
  return { run: head, grade, evidence };
}
