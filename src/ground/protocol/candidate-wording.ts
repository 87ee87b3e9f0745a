import type { CrossRun } from "./candidates.ts";
import { WHOLE_CHECK } from "./evidence-wording.ts";
import type { Task } from "./task.ts";
import { counted } from "./wording.ts";

const MOST_NAMED = 3;

const someOf = (names: string[]): string =>
  names.slice(0, MOST_NAMED).join(", ") + (names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "");

/** A word for a table of candidates against each other's tests. */
export function crossRunCell({ result, failed }: CrossRun): string {
  if (result !== "fails") return result === "passes" ? "passes" : "n/a";
  return failed[0] === WHOLE_CHECK ? "fails" : `fails ${failed.length}`;
}

/** What there is to say of a run beyond that word, if anything. */
export function crossRunNote({ testsOf, on, result, failed, privateNames }: CrossRun): string | undefined {
  const notes = [
    result === "fails" && `Fails: ${someOf(failed)}.`,
    result === "does_not_apply" && `They do not run without ${testsOf}'s own code.`,
    privateNames && `What uses these was left out, since only ${testsOf} has them: ${someOf(privateNames)}.`,
  ].filter(Boolean);
  return notes.length > 0 ? `The tests of ${testsOf} on ${on}. ${notes.join(" ")}` : undefined;
}

/** One line on a task's choice, for a report. */
export function choiceLine({ id, candidates = [], choice }: Task): string | undefined {
  if (!choice) return undefined;
  const agent = candidates.find((one) => one.id === choice.candidate)?.agent ?? choice.candidate;
  const how = {
    operator: "as you chose",
    assistant: "as an assistant chose",
    alone: "the only one that finished",
    finished: "the most finished",
    tests: "by the others' tests",
    agreement: "by the others' tests",
    grade: "by grade",
    review: "by review",
    size: "by size",
    order: "level with the next",
  }[choice.decidedBy];
  const dispute = choice.disputed ? ` It fails another's tests. See: colibri compare ${id}` : "";
  return `Best of ${counted(candidates.length, "candidate")}: ${agent}, ${how}.${dispute}`;
}
