// What a reader needs to know of a task before its diff.
import { checkChangeLine, evidenceLine } from "../../../ground/protocol/evidence-wording.ts";
import type { Approval } from "../../../ground/protocol/methods/gate.ts";
import { plain } from "../../../ground/protocol/plain-text.ts";
import { escalationLine, findingLines, reviewLine } from "../../../ground/protocol/review-wording.ts";
import { closingOf } from "../../../ground/protocol/wording.ts";
import { dim } from "../../cli/output.ts";
import { askedOf, gradeOf, REVIEW_VERDICTS } from "../../dashboard/desk-wording.ts";
import type { OpenTask } from "../../dashboard/queries.ts";
import { type Phrase, whyOf } from "../../dashboard/wording.ts";
import { diffColour } from "../patch.ts";
import { aboutApproval } from "../tabs/approvals.ts";
import { wrap, wrapPhrase } from "../text.ts";

const LABEL_WIDTH = 10;
const EXCERPT_LINES = 4;

/** With `whole` unset, a long text shows only its start. */
export function briefLines(task: OpenTask, approval: Approval | undefined, width: number, whole: boolean): string[] {
  const room = width - LABEL_WIDTH;
  const { revision, check, choice, escalations = [] } = task;
  const said = (...phrases: (Phrase | undefined)[]): string[] =>
    phrases.flatMap((phrase) => (phrase?.text ? wrapPhrase(phrase, room) : []));
  const excerpt = (lines: string[]): string[] =>
    whole || lines.length <= EXCERPT_LINES + 1
      ? lines
      : [...lines.slice(0, EXCERPT_LINES), dim(`… ${lines.length - EXCERPT_LINES} more lines (m)`)];
  const closing = closingOf(task);
  const review = revision?.review;
  const changes = (check?.evidence?.checkChanges ?? []).flatMap((change) => [
    ...said({ text: checkChangeLine(change), tone: "warning" }),
    ...excerpt(wrap(change.patch.trimEnd(), room).map((line) => diffColour(line)(line))),
  ]);
  const unchecked = revision && !task.verify ? "It has no check, so nothing was run." : "";

  const parts: Record<string, string[]> = {
    Why: said(...(approval ? aboutApproval(approval) : [{ text: whyOf(task) ?? "", tone: "warning" as const }])),
    Asked: excerpt(said({ text: askedOf(task).trimEnd() })),
    [closing?.stated ? "It says" : "Last said"]: excerpt(said({ text: closing?.summary.trimEnd() ?? "" })),
    Evidence: [...said({ text: evidenceLine(revision) ?? unchecked, tone: gradeOf(task)?.tone }), ...changes],
    Output: check?.exitCode ? excerpt(said({ text: check.output.trimEnd(), tone: "quiet" })) : [],
    Review: review
      ? said(
          { text: reviewLine(review), tone: REVIEW_VERDICTS[review.verdict].tone },
          ...review.findings.flatMap(findingLines).map((text) => ({ text })),
          review.answer ? { text: `Its author answered: ${review.answer}` } : undefined,
        )
      : [],
    Escalated: said(...escalations.map((one) => ({ text: escalationLine(one) }))),
    Chosen: said(choice && { text: `${choice.why} (V compares them)`, tone: choice.disputed ? "warning" : undefined }),
  };
  return Object.entries(parts).flatMap(([label, lines]) =>
    lines.map((line, index) => dim(plain(index ? "" : label).padEnd(LABEL_WIDTH)) + line),
  );
}
