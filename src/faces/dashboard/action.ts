import type { Calls } from "../../ground/client/client.ts";
import { messageOf } from "../../ground/protocol/errors.ts";
import type { Approval } from "../../ground/protocol/methods/gate.ts";
import type { Scope } from "../../ground/protocol/scopes.ts";
import type { Dashboard } from "./dashboard.ts";
import type { Phrase } from "./wording.ts";

/** How long a person takes to notice that an approval has moved. */
export const SETTLING_MS = 600;

export interface Field {
  name: string;
  label: string;
  hint?: string;
  initial?: string;
  required?: boolean;
  /** It takes several lines. */
  long?: boolean;
  choices?: string[];
}

export type Answers = Record<string, string | undefined>;

/** Something that the operator can do, in the same words on both dashboards. */
export interface Action {
  key: string;
  label: string;
  /** What it takes, if that is not `write`. */
  scope?: Scope;
  /** What is asked before it runs. Without it, it runs at once. */
  form?: { title: string; note?: string; fields?: Field[]; approval?: Approval; verb?: string };
  /** Gives what to tell the operator. */
  run(daemon: Calls, answers: Answers): Promise<string>;
}

/**
 * Runs an action with what was typed into its form, and says what came of it: `bad` if it failed. It is never held
 * back or sent twice, since what the operator saw may no longer be true.
 */
export async function perform(action: Action, { client }: Dashboard, typed: Answers = {}): Promise<Phrase> {
  const failed = (text: string): Phrase => ({ text, tone: "bad" });
  const answers: Answers = {};
  for (const { name, label, required } of action.form?.fields ?? []) {
    answers[name] = typed[name]?.trim() || undefined;
    if (required && !answers[name]) return failed(`${label} must not be empty.`);
  }
  if (!client) return failed("The daemon is not connected, so nothing was done.");
  try {
    return { text: await action.run(client, answers), tone: "good" };
  } catch (error) {
    return failed(messageOf(error));
  }
}
