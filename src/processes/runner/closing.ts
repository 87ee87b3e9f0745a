import type { AttemptSpec } from "../../ground/protocol/attempt-spec.ts";
import { clipEnd } from "../../ground/protocol/clip.ts";
import { plainLines } from "../../ground/protocol/plain-text.ts";
import type { Closing } from "../../ground/protocol/revision.ts";
import type { LooseEnds } from "./inside/loose-ends.ts";

const SUMMARY_LENGTH = 2000;
const MESSAGE_LENGTH = 10_000;

const OUTCOMES: Record<string, Closing["outcome"]> = {
  finished: "finished",
  partial: "partial",
  blocked: "blocked",
  "the check is wrong": "check_wrong",
  "check is wrong": "check_wrong",
  "check wrong": "check_wrong",
};

/** A label at the start of a line, in whatever Markdown a model has dressed it. */
const label = (name: string): string => String.raw`^[ \t>#*_\x60-]*${name}[*_\x60]*[ \t]*:[*_ \t]*`;
const OUTCOME = new RegExp(
  String.raw`${label("outcome")}["'\x60*_]*(${Object.keys(OUTCOMES).join("|").replaceAll(" ", "[ _]")})\b`,
  "gim",
);
const SUMMARY = new RegExp(label("summary"), "im");
const MESSAGE = new RegExp(label("commit message"), "im");
/** Without a statement work counts as finished, but never against these words. */
const WARNING = /\b(do not|don['’]t|should not|shouldn['’]t|must not|not ready to) (be )?(merge|land|ship)/i;

function formOf(hasRepo: boolean): string {
  const message = "Commit message: one for the task's whole change, in the style of this repository's log";
  return [
    'Outcome: one of "finished", "partial", "blocked" or "the check is wrong"',
    "Summary: a few sentences on what you did, what is left, and anything that the operator must decide. It may be published",
    ...(hasRepo ? [message] : []),
  ].join("\n");
}

/** What every agent is told with its task. */
export function briefingFor({ repo, verify, require }: AttemptSpec): string {
  const where = repo ? ", in a fresh checkout of your saved work, where ignored files are absent" : "";
  const saving =
    "Whatever is in the workspace when you end is your work, and Colibri commits it. Leave nothing there that should not land.";
  return [
    "You are working unattended, for Colibri. Nobody is watching, and nobody will answer a question in your messages. If you cannot go on without an answer, call the colibri_ask_operator tool. Otherwise decide, and say so in your summary.",
    repo && saving,
    verify === undefined
      ? "No check will be run, so test your work yourself."
      : `Colibri will judge it with this check${where}:\n\n${verify.replace(/^/gm, "    ")}`,
    repo && require === "proven" && "Your change must be proven: add a test that fails without it and passes with it.",
    'End your last message with this closing statement. Every outcome is a proper way to end, and better than a false "finished".',
    formOf(repo !== undefined),
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** What an agent is asked, once, if it ends with no statement or with loose ends. */
export function lastQuestion(
  stated: boolean,
  { aside, litter }: LooseEnds = { aside: [], litter: [] },
): string | undefined {
  if (stated && aside.length + litter.length === 0) return undefined;
  return [
    aside.length > 0 &&
      `Only the files in the workspace are handed in, and there is work that they lack in: ${aside.join(", ")}. If it belongs to the task, bring it in.`,
    litter.length > 0 &&
      `These new files would land with your work, and look like leftovers: ${litter.join(", ")}. Remove any that should not.`,
    `${stated ? "Then give your closing statement again" : "You ended without saying how it went. Give your closing statement"}:\n\n${formOf(true)}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

const unfenced = (text: string): string =>
  text
    .replace(/^\s*```\w*\s*$/gm, "")
    .trim()
    .replace(/^`([^`]+)`$/, "$1");

/** Reads the closing statement in a message, if it has one. Its three parts may come in any order. */
export function statementIn(text: string): Closing | undefined {
  const said = [...text.matchAll(OUTCOME)].at(-1);
  const outcome = OUTCOMES[said?.[1]?.toLowerCase().replaceAll("_", " ") ?? ""];
  if (!said || !outcome) return undefined;
  const after = text.slice(said.index);
  const find = (pattern: RegExp): { from: number; start: number } | undefined => {
    const [found, offset] = pattern.test(after) ? [pattern.exec(after), said.index] : [pattern.exec(text), 0];
    return found ? { from: offset + found.index, start: offset + found.index + found[0].length } : undefined;
  };
  const [summary, message] = [find(SUMMARY), find(MESSAGE)];
  const starts = [said.index, summary?.from, message?.from, text.length].filter((at) => at !== undefined);
  const part = (start: number): string => unfenced(text.slice(start, Math.min(...starts.filter((at) => at >= start))));
  const remark = part(said.index + said[0].length).replace(/^["'`*_.,:;\s–—-]+/, "");
  return {
    outcome,
    summary: clipEnd(
      (summary && part(summary.start)) || remark || unfenced(text.slice(0, Math.min(...starts))),
      SUMMARY_LENGTH,
    ),
    message: (message && clipEnd(plainLines(part(message.start)), MESSAGE_LENGTH)) || undefined,
    stated: true,
  };
}

/** How an agent that never said is taken to have ended, from its last messages. */
export function closingWithout(lastMessages: string[]): Closing {
  const warning = lastMessages.findLast((text) => WARNING.test(text));
  const summary = clipEnd(
    (warning ?? lastMessages.findLast((text) => text.includes("?")) ?? lastMessages.at(-1) ?? "").trim(),
    SUMMARY_LENGTH,
  );
  return { outcome: warning ? "partial" : "finished", summary, stated: false };
}
