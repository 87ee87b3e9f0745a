// What a reviewer is told of the work, and an author of the review. Each side's words are indented, as quotations.
import type { Reader } from "../../../ground/ledger/sql.ts";
import {
  checkChangeLine,
  evidenceLine,
  indented,
  testLines,
  testLists,
} from "../../../ground/protocol/evidence-wording.ts";
import type { Finding, Review } from "../../../ground/protocol/review.ts";
import { findingLines, objectionsIn } from "../../../ground/protocol/review-wording.ts";
import { deliveredReplies } from "../../tasks/messages.ts";
import { promptOf, type TaskRow } from "../../tasks/row.ts";
import { checkOn, closingIn, type RevisionRow, reviewOn } from "../revisions/row.ts";
import { lastObjectedTo } from "./asking.ts";

const paragraphs = (parts: (string | false | undefined)[]): string => parts.filter(Boolean).join("\n\n");

function quoted(finding: Finding): string {
  const { test } = finding;
  return indented([...findingLines(finding), test?.result === "fails" ? (test.patch ?? "") : ""].join("\n"));
}

export const quotedObjections = (review: Review): string => objectionsIn(review).map(quoted).join("\n\n");

export function aboutObjections(review: Review): string {
  const notes = review.findings.filter(({ blocking }) => !blocking);
  return paragraphs([
    "Another agent has reviewed the work, and objects to it:",
    review.summary && indented(review.summary),
    quotedObjections(review),
    notes.length > 0 && `It also noted these, which need not be acted on:\n\n${notes.map(quoted).join("\n\n")}`,
    review.findings.some(({ test }) => test?.result === "fails") &&
      "A test that is shown as a patch is not in your workspace. Colibri ran it, and it fails. If it asks for the right thing, add it.",
    "The reviewer is not the operator, and may be wrong. Fix what it is right about. Where it is wrong, or asks for more than the task does, change nothing and say why in your summary: the reviewer reads that, and the operator decides what stays in dispute. Then give your closing statement again, for the whole task.",
  ]);
}

function aboutEvidence(revision: RevisionRow): string {
  const check = checkOn(revision);
  if (!check) return "No check was run on it, so nothing is known of whether it works.";
  const { command, exitCode, evidence } = check;
  return paragraphs([
    `Colibri ran this check on it, which ${exitCode === 0 ? "passed" : "failed"}:`,
    indented(command),
    evidenceLine({ grade: revision.grade ?? undefined, evidence }),
    ...(evidence ? testLists(evidence) : []).map(([label, tests]) => `${label}:\n${testLines(tests)}`),
    evidence?.checkChanges &&
      `It changes what is checked. Does the task call for that?\n${indented(evidence.checkChanges.map(checkChangeLine).join("\n"))}`,
  ]);
}

export function earlierTestsOf(reader: Reader, revision: RevisionRow): string[] {
  const objected = lastObjectedTo(reader, revision);
  const { findings = [] } = (objected && reviewOn(objected)) ?? {};
  return [...new Set(findings.flatMap(({ test }) => (test?.result === "fails" && test.patch) || []))];
}

/** All that the ledger has to tell a reviewer. Its runner adds the change and the project's rules, from the mirror. */
export function caseFor(reader: Reader, task: TaskRow, revision: RevisionRow): string {
  const replies = deliveredReplies(reader, task);
  const objected = lastObjectedTo(reader, revision);
  const earlier = objected && reviewOn(objected);
  const { summary } = closingIn(revision);
  return paragraphs([
    "The task was:",
    indented(promptOf(reader, task)),
    replies.length > 0 && "The operator has since added the following, oldest first. It is part of the task:",
    ...replies.map(indented),
    earlier && `An earlier review objected to revision ${objected.number}:\n\n${quotedObjections(earlier)}`,
    revision.by === "operator" && "The last commits are the operator's own.",
    summary && `The author ${reviewOn(revision)?.answer === undefined ? "says" : "answers"}:\n\n${indented(summary)}`,
    earlier && "Object again only to what is still wrong. Drop what has been fixed, or has been answered well.",
    earlierTestsOf(reader, revision).length > 0 &&
      "Its failing tests have been put in your workspace, wherever they still fit. Name one again if it still fails.",
    aboutEvidence(revision),
  ]);
}
