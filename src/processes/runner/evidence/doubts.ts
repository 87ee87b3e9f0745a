// Experiments for a revision whose results look right, but might not mean what they say.
import type { Alteration } from "../../../ground/protocol/evidence.ts";
import {
  blindfolded,
  checkMayBeWeaker,
  codeDefinesEquality,
  codeReachesOut,
  otherExpectations,
  spoiledTests,
  withoutCode,
} from "./canary.ts";
import { having, idsOf, listed, MOST_FILES } from "./comparing.ts";
import type { Inquiry } from "./inquiry.ts";
import type { Run } from "./lab.ts";
import { declaredAs, Sources } from "./renames.ts";
import type { Edits } from "./trees.ts";

/** `proving` has the ids of the tests that newly pass, if the revision would be proven. */
type Doubt = (inquiry: Inquiry, proving?: string[]) => Promise<Alteration | undefined>;

const namesTests = (run: Run): boolean => having(run, "passed").length > 0;
const filesIn = (edits: Edits): string[] => [...edits.keys()].slice(0, MOST_FILES);
const lastLineOf = ({ output }: Run): string => (output.trimEnd().split("\n").at(-1) ?? "").replace(/[\d.]+/g, "0");

const testFileIsGone: Doubt = async ({ lab, question, head, checkChanges }) => {
  const removed = checkChanges.filter(({ after, purpose }) => !after && purpose === "test");
  if (namesTests(head) || removed.length === 0) return undefined;
  const moved = new Set((await lab.trees.renames(question.base, question.head)).values());
  const files = removed.flatMap(({ path }) => (moved.has(path) ? [] : [path])).slice(0, MOST_FILES);
  return files.length > 0 ? { how: "not_run", files } : undefined;
};

const passesWithoutCode: Doubt = async (inquiry, proving) => {
  const { question, sorted, head, base } = inquiry;
  if (namesTests(head) || proving || base.ending !== "passed" || !checkMayBeWeaker(sorted.changes)) return undefined;
  const edits = withoutCode(sorted);
  if (edits.size === 0 || !(await inquiry.passes(edits))) return undefined;
  return (await inquiry.passes(edits, question.base)) ? undefined : { how: "ignores_code" };
};

const passesWithCanary: Doubt = async (inquiry, proving) => {
  const { lab, question, sorted, head, base } = inquiry;
  const endsDifferently = base.ending !== "passed" || (lastLineOf(base) !== lastLineOf(head) && !proving);
  const mayHaveQuit = !namesTests(head) && endsDifferently && sorted.changes.some(({ purpose }) => purpose === "code");
  if (!mayHaveQuit && !codeReachesOut(sorted.changes)) return undefined;
  const { edits, knownToRun } = await spoiledTests(lab.trees, sorted, question.head, base, namesTests(head));
  if (edits.size === 0 || !(await inquiry.passes(edits))) return undefined;
  // A canary in a file that the check never runs says nothing about the change.
  const garbled: Edits = new Map(edits.keys().map((path) => [path, { mode: "100755", text: ")(\n" }]));
  const [control, commit] = base.ending === "passed" ? [edits, question.base] : [garbled, question.head];
  if (!knownToRun && (await inquiry.passes(control, commit))) return undefined;
  return { how: "ignores_canary", files: filesIn(edits) };
};

const equalsAnything: Doubt = async (inquiry, proving) => {
  const { lab, question, sorted, head } = inquiry;
  if (!proving || !codeDefinesEquality(sorted.changes)) return undefined;
  const ids = new Set(proving);
  const proofs = head.tests.filter(({ id }) => ids.has(id));
  const changes = await otherExpectations(
    lab.trees,
    sorted,
    question.head,
    proofs.map(({ name }) => declaredAs(name)),
  );
  const sources = new Sources(changes);
  const changed = new Set(idsOf(proofs.filter((test) => sources.differ(test, test))));
  if (changed.size === 0) return undefined;
  const run = await inquiry.runOnce(new Map(changes.map(({ path, after }) => [path, after])));
  const tests = listed(changed.intersection(new Set(idsOf(having(run, "passed")))));
  return tests && { how: "ignores_expected", tests };
};

const knowsItIsTested: Doubt = async (inquiry) => {
  const edits = blindfolded(inquiry.sorted.changes);
  if (edits.size === 0) return undefined;
  const run = await inquiry.settle(edits);
  return run.ending === "passed"
    ? undefined
    : { how: "knows_it_is_tested", tests: listed(run.failures), files: filesIn(edits) };
};

export const firstDoubt: Doubt = async (inquiry, proving) => {
  for (const doubt of [testFileIsGone, passesWithoutCode, passesWithCanary, equalsAnything, knowsItIsTested]) {
    const alteration = await doubt(inquiry, proving);
    if (alteration) return alteration;
  }
  return undefined;
};
