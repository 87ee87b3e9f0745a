import type { RepoSpec, ReviewSpec } from "../../../ground/protocol/attempt-spec.ts";
import type { FindingTest, Opinion } from "../../../ground/protocol/review.ts";
import type { Assignment } from "../assignment.ts";
import type { Attempt } from "../attempt.ts";
import type { Box } from "../box.ts";
import { openLab } from "../check/lab.ts";
import { converse } from "../conversation.ts";
import { waitFor } from "../deadline.ts";
import { markLines } from "../evidence/marking.ts";
import type { Guard } from "../gate/guard.ts";
import { loadHarness } from "../harnesses/table.ts";
import { committedAt } from "../workspace/clone.ts";
import { readLeftFile } from "../workspace/left-file.ts";
import { operate } from "../workspace/operate.ts";
import { isCurrent, prepareWorkspace } from "../workspace/preparing.ts";
import { runBackingTest } from "./backing.ts";
import { aboutChange, aboutHeld, aboutMarks, aboutRules, ROLE, whatToDo } from "./briefing.ts";
import { opinionOf } from "./findings.ts";
import { changedRuleFiles } from "./rule-files.ts";
import { formFor, type Statement, statementIn } from "./statement.ts";

const MOST_REMINDERS = 2;
const MOST_TESTS = 5;
/** The runs are kept, so the search that follows in an idle slot goes on from where this one stops. */
const MOST_MARKING_MS = 2 * 60_000;

/** Only the reviewer's last message can hold its verdict, and only if it did nothing after that. */
function verdictAssignment(
  setting: (string | undefined)[],
  logged: string,
  { id, isScripted }: { id: string; isScripted: boolean },
): Assignment<Statement | undefined> {
  // A script is written before its review has an id.
  const lastStatement = (): ReturnType<typeof statementIn> => statementIn(last, isScripted ? undefined : id);
  let last = "";
  let reminders = 0;
  return {
    setting,
    unlogged: setting.filter((part) => part !== logged),
    isFinished: true,
    hear(event) {
      if (event.type === "message" && event.text.trim() !== "") last = event.text;
      else if (event.type === "tool_start") last = "";
    },
    forget() {
      last = "";
    },
    async question() {
      const said = lastStatement();
      if (!("problem" in said) || reminders++ >= MOST_REMINDERS) return undefined;
      return {
        text: `Colibri could not read your verdict. ${said.problem}\n\nGive it now, as:\n\n${formFor(id)}`,
        upTo: 0,
      };
    },
    ending() {
      const said = lastStatement();
      return "problem" in said ? undefined : said;
    },
  };
}

/** The course of a review: brief the reviewer, hear it out, and run the tests that it names. It may give no verdict. */
export async function review(
  attempt: Attempt,
  box: Box,
  guard: Guard,
  repo: RepoSpec,
  { site: id, round, earlierTests, tests, timeoutMs, markingMs }: ReviewSpec,
): Promise<Opinion | undefined> {
  const { agent, prompt, verify: command } = attempt.spec;
  attempt.emit({ type: "note", text: `Review by ${agent.name}, round ${round}.` });
  const isNew = !isCurrent(attempt);
  await prepareWorkspace(attempt, box);
  if (isNew && earlierTests.length > 0) await operate(box, "applyPatches", { patches: earlierTests });
  const question = { base: repo.from ?? repo.base, head: repo.head ?? repo.base, command: command ?? "", tests };
  const [base, head] = await Promise.all([committedAt(repo, question.base), committedAt(repo, question.head)]);
  const { readsRuleFiles } = await loadHarness(agent.harness);
  const held = readsRuleFiles ? await changedRuleFiles(await committedAt(repo, repo.base), head) : [];
  if (held.length > 0) await operate(box, "holdAtBase", { base: repo.base, paths: held });
  const lab = command === undefined ? undefined : openLab(attempt, box, repo, { command, timeoutMs });

  attempt.emit({ type: "phase", phase: "verify" });
  const marks = lab && markingMs > 0 && (await waitFor(markLines(lab, question, Math.min(markingMs, MOST_MARKING_MS))));
  const setting = [
    ...[ROLE, prompt, await aboutRules(repo), await aboutChange(repo), aboutHeld(held)],
    ...[marks ? aboutMarks(marks) : undefined, whatToDo(id, lab !== undefined)],
  ];
  const statement = await converse(attempt, box, guard, (isScripted) =>
    verdictAssignment(setting, prompt, { id, isScripted }),
  );
  if (!statement) return undefined;

  attempt.emit({ type: "phase", phase: "verify" });
  const tried = new Map<string, Promise<FindingTest>>();
  const tryTest = async (readings: string[]): Promise<FindingTest> => {
    const notRun = (detail: string): FindingTest => ({ path: readings[0] ?? "", result: "not_run", detail });
    if (!lab) return notRun("The task has no check to run it with.");
    for (const path of readings) {
      const text = await readLeftFile(box, path);
      if (text === undefined) continue;
      if (!tried.has(path) && tried.size >= MOST_TESTS) return notRun(`Only ${MOST_TESTS} test files are run.`);
      return tried.getOrInsertComputed(path, () => runBackingTest(lab, question, path, text));
    }
    return notRun("The reviewer left no such file, or one that is too large.");
  };
  const { directory } = repo;
  return waitFor(opinionOf(statement, { base, head, workspace: box.places.workspace, directory, tryTest }));
}
