import type { LineMarks, Mark } from "../../../ground/protocol/evidence.ts";
import { WHOLE_CHECK } from "../../../ground/protocol/evidence-wording.ts";
import { type GradingInput, sortChanges } from "./files/sorting.ts";
import { codeHunks, type Hunk, undoing } from "./hunks.ts";
import { failsToBuild, failuresIn, type Lab, patienceAfter } from "./lab.ts";
import { settle } from "./repeats.ts";

const MOST_MARKS = 2000;
/** A group this small is cheaper to try a hunk at a time than to halve. */
const SMALL_GROUP = 8;

type Verdict = Mark["verdict"] | "tested";

const sizeOf = (hunks: Hunk[]): number => hunks.reduce((sum, { added, removed }) => sum + added + removed, 0);

/** Smaller groups, split between files where there are several. */
function divide(group: Hunk[]): Hunk[][] {
  if (group.length <= SMALL_GROUP) return group.map((hunk) => [hunk]);
  const files = [...Map.groupBy(group, ({ file }) => file).values()];
  const parts = files.length > 1 ? files : group.map((hunk) => [hunk]);
  const size = Math.ceil(parts.length / 4);
  return Array.from({ length: Math.ceil(parts.length / size) }, (_, at) =>
    parts.slice(at * size, (at + 1) * size).flat(),
  );
}

/**
 * Finds the changed lines that no test would miss. Hunks are undone in groups, and a group is divided only if the check
 * misses it. The budget is spent by the runs' own times, so starting again with their results kept ends the same way.
 */
export async function markLines(lab: Lab, question: GradingInput, budgetMs: number): Promise<LineMarks> {
  const hunks = await codeHunks(lab.trees, (await sortChanges(lab.trees, question)).changes, question);
  const verdicts = new Map<Hunk, Verdict>();
  const head = hunks.length > 0 ? await settle(lab, question.head) : undefined;
  const groups = [hunks];
  let [runs, left] = [0, budgetMs];
  for (let group = groups.pop(); group && head?.ending === "passed" && left > head.ms; group = groups.pop()) {
    const commit = await lab.trees.compose(question.head, undoing(group));
    const timeoutMs = Math.min(left, patienceAfter(head));
    let run = await lab.run(commit, { repeat: 0, timeoutMs });
    const failures = failuresIn(run);
    runs++;
    left -= run.ms;
    if (
      run.ending === "failed" &&
      (failures.length > 0 ? failures : [WHOLE_CHECK]).every((id) => lab.knownFlaky.has(id))
    ) {
      run = await settle(lab, commit, { timeoutMs });
    }
    if (run.ending !== "passed" && group.length > 1) {
      groups.push(...divide(group));
      // The most lines are settled soonest, should the time run out.
      groups.sort((a, b) => sizeOf(a) / a.length - sizeOf(b) / b.length || b.length - a.length);
      continue;
    }
    const onlyBuild = failsToBuild(run, head);
    const verdict = (
      { passed: "untested", failed: onlyBuild ? "build" : "tested", unprepared: "build", hung: "untried" } as const
    )[run.ending];
    for (const hunk of group) verdicts.set(hunk, verdict);
  }

  const marks = hunks.flatMap((hunk): Mark[] => {
    const { file, start, length } = hunk;
    const verdict = verdicts.get(hunk) ?? "untried";
    return verdict === "tested" ? [] : [{ path: file.path, line: start + Math.sign(length), lines: length, verdict }];
  });
  const needEyes = sizeOf(hunks.filter((hunk) => verdicts.get(hunk) !== "tested"));
  return { changed: sizeOf(hunks), needEyes, marks: marks.slice(0, MOST_MARKS), runs };
}
