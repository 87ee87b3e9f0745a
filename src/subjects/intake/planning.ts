import { clipEnd } from "../../ground/protocol/clip.ts";
import type { ParsedParams } from "../../ground/protocol/methods.ts";
import type { Draft } from "../tasks/submit.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { intakeDraft } from "./drafts.ts";

const TITLE_LENGTH = 80;

/** Planning is a task like any other, with a budget and a transcript. It hands in a plan in place of a change. */
export async function planningDraft(tasks: Tasks, { goal, ...settings }: ParsedParams<"plan.draft">): Promise<Draft> {
  const description = goal.trim();
  const gist = clipEnd(description.split(/[\r\n]/, 1)[0] ?? "", TITLE_LENGTH);
  const draft = await intakeDraft(tasks, {
    ...settings,
    // Plans have no tests by which a repository's candidates could be compared.
    bestOf: 1,
    title: `Plan: ${gist}`,
    description: gist === description ? undefined : description,
  });
  return { ...draft, request: { ...draft.request, plans: true } };
}
