import type { Calls } from "../../ground/client/client.ts";
import { hasCode, messageOf } from "../../ground/protocol/errors.ts";
import type { Approval } from "../../ground/protocol/methods/gate.ts";
import type { Taken } from "../../ground/protocol/methods/work.ts";
import type { Scope } from "../../ground/protocol/scopes.ts";
import type { Dashboard } from "./dashboard.ts";
import type { Phrase } from "./wording.ts";

/** How long a person takes to notice that something on the screen has moved. */
export const SETTLING_MS = 600;

export interface Field {
  name: string;
  label: string;
  hint?: string;
  initial?: string;
  required?: boolean;
  /** It takes several lines. */
  long?: boolean;
  /** It takes a file's text, whose spaces matter. A browser offers to fill it from a file. */
  verbatim?: boolean;
  choices?: string[];
}

export type Answers = Record<string, string | undefined>;

/** Something that the operator can do, in the same words on both dashboards. */
export interface Action {
  key: string;
  label: string;
  /** The id of what it acts on. It keeps a second click or key from reaching whatever has taken that one's place. */
  on?: string;
  /** What it takes, if that is not `write`. */
  scope?: Scope;
  /** What is asked before it runs. Without it, it runs at once. */
  form?: { title: string; note?: string; fields?: Field[]; approval?: Approval; takes?: Taken[]; verb?: string };
  /** Gives what came of it, which is good news unless it has a tone. If it throws, its form stays open. */
  run(daemon: Calls, answers: Answers): Promise<string | ActionResult>;
}

/** An action whose form needs facts that the list lacks. */
export interface LateAction extends Pick<Action, "key" | "label" | "on" | "scope"> {
  form?: undefined;
  load(daemon: Calls): Promise<Pick<Action, "form" | "run">>;
}

/** What a button or a key stands for. */
export type Offered = Action | LateAction;

export interface ActionResult extends Phrase {
  /** The action was not carried out, or it is not known whether it was. */
  failed?: boolean;
  /** It goes on, and this tells how it ends. */
  later?: Promise<Phrase>;
  /** It was a first step, and this one follows. */
  next?: Action;
}

/** Whether its key or button carries it out, with no form in between. */
export const runsAtOnce = (action: Offered): boolean => !("load" in action) && !action.form;

/** Tells actions apart, by what they do and to what. */
export const identityOf = ({ on = "", label }: Offered): string => `${on} ${label}`;

/** What was typed into forms that were left without being sent, for when they are opened again. */
const drafts = new Map<string, Answers>();

const draftKey = (action: Action): string => `${action.on ?? action.form?.title} ${action.key}`;

/** Keeps only what differs from the form's own values, which may be others next time. */
export function keepDraft(action: Action, typed: Answers): void {
  const changed = (action.form?.fields ?? []).filter(({ name, initial = "" }) => (typed[name] ?? "") !== initial);
  drafts.set(draftKey(action), Object.fromEntries(changed.map(({ name }) => [name, typed[name]])));
}

export const dropDraft = (action: Action): void => void drafts.delete(draftKey(action));

/** A form's fields, filled in as they were left. */
export function fieldsOf(action: Action): Field[] {
  const draft = drafts.get(draftKey(action));
  return (action.form?.fields ?? []).map((field) => ({ ...field, initial: draft?.[field.name] ?? field.initial }));
}

const failure = (text: string): ActionResult => ({ text, tone: "bad", failed: true });
const AWAY = failure("The daemon does not answer, so nothing was done.");

/** The action with its form, or why there is none. */
export async function loaded(action: LateAction, dashboard: Dashboard): Promise<Action | ActionResult> {
  const { load, ...offered } = action;
  const client = await dashboard.reach();
  if (!client) return AWAY;
  return load(client).then(
    (rest) => ({ ...offered, ...rest }),
    (error) => failure(messageOf(error)),
  );
}

/**
 * Runs an action with what was typed into its form, and says what came of it. It is never held back or sent twice,
 * since what the operator saw may no longer be true. Until the daemon has answered a ping, `cancelled` calls it off.
 */
export async function perform(
  action: Action,
  dashboard: Dashboard,
  typed: Answers = {},
  cancelled?: AbortSignal,
): Promise<ActionResult> {
  const answers: Answers = {};
  for (const { name, label, required, verbatim } of action.form?.fields ?? []) {
    answers[name] = (verbatim && typed[name]?.trim() ? typed[name] : typed[name]?.trim()) || undefined;
    if (required && !answers[name]) return failure(`${label} must not be empty.`);
  }
  const client = await dashboard.reach();
  if (cancelled?.aborted) return { text: "Cancelled. Nothing was done.", tone: "quiet", failed: true };
  if (!client) return AWAY;
  try {
    const outcome = await action.run(client, answers);
    if (typeof outcome !== "string" && outcome.next) keepDraft(action, typed);
    else dropDraft(action);
    return typeof outcome === "string" ? { text: outcome, tone: "good" } : outcome;
  } catch (error) {
    const unknown = "The connection was lost after this was sent, so it may have been done. Look before you repeat it.";
    return failure(hasCode(error, "DISCONNECTED") ? unknown : messageOf(error));
  }
}
