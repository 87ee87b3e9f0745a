// Runs each candidate's tests on the code of every other.
import type { Crossing, CrossRun, Entrant } from "../../../../ground/protocol/candidates.ts";
import { WHOLE_CHECK } from "../../../../ground/protocol/evidence-wording.ts";
import { having, idsOf, listed } from "../comparing.ts";
import { inlineMixer } from "../files/inline-tests.ts";
import { manifestMixer } from "../files/manifests.ts";
import { type GradingInput, type Sorted, sortChanges } from "../files/sorting.ts";
import { codeHunks } from "../hunks.ts";
import { type Lab, patienceAfter } from "../lab.ts";
import { Sources } from "../renames.ts";
import { type SettledRun, settle } from "../repeats.ts";
import type { Edits, Version } from "../trees.ts";
import { type Invention, inventionsOf, lackedBy, mentions } from "./private-names.ts";
import { type Extent, trimmed } from "./trimming.ts";

/** These read as failures to build, and are as often the very fault that a test is for. */
const AT_RUN_TIME = /is not a (function|constructor)|has no attribute|\b(Reference|Name|UnboundLocal)Error\b/;

export interface Contest extends Omit<GradingInput, "base" | "head"> {
  entrants: Entrant[];
  /** The task in words. A name that it gives is one that every candidate must have. */
  asked: string;
}

interface Side extends Entrant {
  sorted: Sorted;
}

/** A candidate's tests and check settings, by path. */
type Suite = Map<string, Version | undefined>;

interface Author extends Side {
  suite: Suite;
  own: SettledRun;
  inventions: Invention[];
}

interface Trial extends Omit<CrossRun, "sharedBy"> {
  passed: Set<string>;
}

const withOldChecks = ({ sorted }: Side): Edits =>
  new Map(sorted.changes.flatMap(({ path, alters, withOldChecks }) => (alters ? [[path, withOldChecks]] : [])));

/** Runs a suite on a candidate's code, in place of that one's own tests. */
async function runSuite(lab: Lab, author: Author, suite: Suite, side: Side): Promise<SettledRun> {
  const edits = withOldChecks(side);
  for (const [path, version] of suite) {
    const purpose = author.sorted.purposeOf(path);
    const mix = inlineMixer(path) ?? manifestMixer(path, author.sorted.named.runs);
    if (purpose === "test" || purpose === "setting" || !mix) {
      edits.set(path, version);
      continue;
    }
    // The tests lie among code, and that must be the candidate's.
    const code = side.sorted.headFiles.get(path);
    await lab.trees.read([code]);
    if (code?.text !== undefined) edits.set(path, { mode: code.mode, text: mix(code.text, version?.text ?? "") });
  }
  return settle(lab, await lab.trees.compose(side.head, edits), { timeoutMs: patienceAfter(author.own) });
}

/** As much of a suite as needs none of these names, and still passes on its author's code. */
async function suiteWithout(lab: Lab, author: Author, names: Invention[]): Promise<Suite | undefined> {
  const old = withOldChecks(author);
  const without = (extent: Extent): Suite =>
    new Map(
      [...author.suite].map(([path, version]) => {
        if (version?.text === undefined) return [path, version];
        return [
          path,
          { mode: version.mode, text: trimmed(path, old.get(path)?.text ?? "", version.text, names, extent) },
        ];
      }),
    );
  for (const suite of [without("statement"), without("test")]) {
    if ((await runSuite(lab, author, suite, author)).ending === "passed") return suite;
  }
  return undefined;
}

/** Leaves out the base's own tests where the candidate has changed them on purpose. Its grade tells of that. */
async function newFailures(lab: Lab, author: Author, side: Side, run: SettledRun): Promise<string[]> {
  const failures = run.failures.length > 0 ? run.failures : [WHOLE_CHECK];
  if (!side.altered) return failures;
  const old = await runSuite(lab, author, new Map(), side);
  if (old.ending === "passed") return failures;
  const sources = new Sources(author.sorted.changes);
  const rewritten = new Set(idsOf(author.own.tests.filter((test) => sources.differ(test, test))));
  const known = new Set(old.failures.length > 0 ? old.failures : [WHOLE_CHECK]);
  return failures.filter((id) => rewritten.has(id) || !known.has(id));
}

async function tryOn(lab: Lab, author: Author, side: Side, asked: string): Promise<Trial> {
  const lacked = lackedBy(side.sorted, author.inventions);
  const unfair = lacked.filter(({ text }) => !mentions(asked, text));
  let run: SettledRun | undefined = await runSuite(lab, author, author.suite, side);
  const trims = run.ending !== "passed" && unfair.length > 0;
  if (trims) {
    const suite = await suiteWithout(lab, author, unfair);
    run = suite && (await runSuite(lab, author, suite, side));
  }
  const privateNames = trims ? listed(unfair.map(({ text }) => text))?.names : undefined;
  const trial = { testsOf: author.id, on: side.id, privateNames, failed: [], passed: new Set<string>() };
  if (!run || run.ending === "unprepared") return { ...trial, result: "does_not_apply" };
  const doesNotBuild =
    run.buildErrors > author.own.buildErrors && having(run, "failed").length === 0 && !AT_RUN_TIME.test(run.output);
  // Tests that do not build count only if they look for what the task named.
  if (run.ending === "failed" && doesNotBuild && unfair.length === lacked.length) {
    return { ...trial, result: "does_not_apply" };
  }
  const failed = run.ending === "passed" ? [] : await newFailures(lab, author, side, run);
  const passed = new Set(idsOf(having(run, "passed")));
  return { ...trial, result: failed.length > 0 ? "fails" : "passes", failed, passed };
}

/** The other candidates that pass whichever of the failed tests has the most of them behind it. */
function backersOf({ failed }: Trial, ofSameTests: Trial[]): string[] {
  const passing = (id: string): string[] =>
    ofSameTests
      .filter(({ result, passed, privateNames }) => passed.has(id) || (result === "passes" && !privateNames))
      .map(({ on }) => on);
  return failed.map(passing).reduce((most, some) => (some.length > most.length ? some : most), []);
}

export async function crossCandidates(lab: Lab, { entrants, asked, ...question }: Contest): Promise<Crossing> {
  const crossing: Crossing = { runs: [], codeLines: {} };
  const sides: Side[] = [];
  for (const entrant of entrants) {
    const own = { ...question, base: entrant.base, head: entrant.head };
    const sorted = await sortChanges(lab.trees, own);
    const hunks = await codeHunks(lab.trees, sorted.changes, own);
    crossing.codeLines[entrant.id] = hunks.reduce((sum, { added, removed }) => sum + added + removed, 0);
    sides.push({ ...entrant, sorted });
  }
  for (const side of sides) {
    const checks = side.sorted.changes.filter(({ alters }) => alters);
    if (!checks.some(({ alters, after }) => alters === "test" && after)) continue;
    const own = await settle(lab, side.head);
    if (own.ending !== "passed") continue;
    const suite: Suite = new Map(checks.map(({ path, after }) => [path, after]));
    const author = { ...side, suite, own, inventions: await inventionsOf(lab.trees, side.base, side.sorted) };
    const trials: Trial[] = [];
    for (const other of sides) if (other !== side) trials.push(await tryOn(lab, author, other, asked));
    for (const trial of trials) {
      const { passed: _, failed, ...run } = trial;
      crossing.runs.push({ ...run, failed: listed(failed)?.names ?? [], sharedBy: backersOf(trial, trials) });
    }
  }
  return crossing;
}
