import type { CheckSpec } from "../../../ground/protocol/attempt-spec.ts";
import { type Attempt, failure } from "../attempt.ts";
import type { Box } from "../box.ts";
import { runLogged, shell } from "../commands.ts";
import { crossCandidates } from "../evidence/candidates/crossing.ts";
import { evidenceOf, type Graded, gradeRevision } from "../evidence/grading.ts";
import { markLines } from "../evidence/marking.ts";
import { settle } from "../evidence/repeats.ts";
import { takeCopies } from "../workspace/copies.ts";
import { passHooks } from "./hooks.ts";
import { openLab } from "./lab.ts";

/** The course of a check: runs on just what was saved, and for a task's own revision the experiments that grade it. */
export async function runCheck(attempt: Attempt, box: Box, check: CheckSpec): Promise<void> {
  const { repo } = attempt.spec;
  const { command, purpose, timeoutMs } = check;
  attempt.emit({ type: "phase", phase: "verify" });
  // Work with no repository is checked where it lies, and has no base to compare with.
  if (!repo) return attempt.emit({ type: "checked", command, ...(await runLogged(attempt, box, shell(command))) });

  takeCopies(attempt, repo);
  if (repo.hooks) {
    const message = await passHooks(attempt, box, repo, timeoutMs);
    if (command === "") return attempt.emit({ type: "checked", command: "commit hooks", exitCode: 0, output: message });
  }
  const question = {
    base: repo.from ?? repo.base,
    head: repo.head ?? repo.base,
    command,
    tests: check.tests,
    directory: repo.directory,
  };
  const yielding = purpose === "marks";
  const lab = openLab(attempt, box, repo, {
    command,
    timeoutMs,
    yielding,
    logged: yielding || check.contest ? undefined : question.head,
  });
  if (check.contest)
    return attempt.emit({ type: "compared", crossing: await crossCandidates(lab, { ...question, ...check.contest }) });
  if (purpose === "marks")
    return attempt.emit({ type: "marked", marks: await markLines(lab, question, check.markingMs) });

  const ungraded = async (): Promise<Graded> => {
    const run = await settle(lab, question.head, { anew: true, suspects: check.suspects });
    return { run, evidence: evidenceOf(run) };
  };
  const { run, ...found } = await (purpose === "revision" ? gradeRevision(lab, question) : ungraded());
  if (run.ending === "unprepared") throw failure("setup_failed", run.output);
  attempt.emit({ type: "checked", command, exitCode: run.exitCode, output: run.output, ...found });
}
