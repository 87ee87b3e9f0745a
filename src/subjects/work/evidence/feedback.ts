// What an agent is told of the evidence on its work.
import type { Evidence } from "../../../ground/protocol/evidence.ts";
import { alterationLine, checkChangeLine, indented, testLines } from "../../../ground/protocol/evidence-wording.ts";

const MOST_NAMES = 20;

export function aboutFailures({ newlyFail, inherited, onlyInherited }: Partial<Evidence> = {}): string[] {
  return [
    newlyFail && `These fail, and did not before your change:\n\n${testLines(newlyFail)}`,
    inherited && `These fail without your change too, so you did not cause them:\n\n${testLines(inherited)}`,
    onlyInherited &&
      "The check also fails without your change. If mending that is part of your task, go on. Otherwise change nothing more, and say so in your summary.",
  ].filter((part) => typeof part === "string");
}

export function aboutAlterations({ alterations = [], checkChanges = [] }: Evidence): string {
  return [
    "Your work passes the check, but it changes what is checked:",
    indented(alterations.map((alteration) => `- ${alterationLine(alteration, MOST_NAMES)}`).join("\n")),
    ...checkChanges.map((change) => indented(`${checkChangeLine(change)}\n${change.patch}`)),
    "If the task does not call for that, undo it and fix the cause. If it does, leave it, and explain why in your summary: the operator will then decide. You are asked this once.",
  ].join("\n\n");
}

export const ASK_FOR_PROOF = `Your work passes the check, but so would the code without it: nothing tests your change. \
This task must be proven.

Add a test that the check runs, which fails without your change and passes with it. If no test could tell the \
difference, explain why in your summary: the operator will then decide. You are asked this once.`;
