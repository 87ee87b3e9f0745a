import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Approval } from "../../../ground/protocol/methods/gate.ts";
import { exactLines, plain } from "../../../ground/protocol/plain-text.ts";
import {
  type Action,
  type ActionResult,
  type Answers,
  type Field,
  fieldsOf,
  identityOf,
  keepDraft,
  type Offered,
  perform,
} from "../../dashboard/action.ts";
import { callParts } from "../../dashboard/held-call.ts";
import { approvalEffects } from "../../dashboard/wording.ts";
import { useSession } from "./hooks.ts";
import { Notice, Text } from "./parts.tsx";
import { rest } from "./settling.ts";
import { Takes } from "./takes.tsx";

const PRIMARY = new Set(["Approve", "Land", "Land all that is ready", "New task", "New schedule", "Pair"]);

/** A button for each action that this browser's sign-in allows. */
export function Buttons({ actions, disabled }: { actions: Offered[]; disabled?: boolean }) {
  const { scopes, begin } = useSession();
  return (
    <div class="buttons">
      {actions
        .filter(({ scope = "write" }) => scopes.includes(scope))
        .map((action) => (
          <button
            key={identityOf(action)}
            data-action={identityOf(action)}
            type="button"
            class={PRIMARY.has(action.label) ? "primary" : undefined}
            disabled={disabled}
            onClick={({ currentTarget }) => {
              if (!action.form) rest(currentTarget);
              void begin(action);
            }}
          >
            {action.label}
          </button>
        ))}
    </div>
  );
}

/** All of what would run, and why it was held. */
export function HeldCall({ approval }: { approval: Approval }) {
  const { tool, rule, reason, caveat } = approval;
  return (
    <div class="held-call">
      {callParts(approval).map(({ name, text }, index) => (
        <div key={index}>
          {name && <p class="meta">{plain(name)}</p>}
          <pre>{exactLines(text)}</pre>
        </div>
      ))}
      <dl class="facts">
        <dt>Tool</dt>
        <dd>{plain(tool)}</dd>
        <dt>Effects</dt>
        <dd>
          {approvalEffects(approval).map((effect) => (
            <p key={effect}>{plain(effect)}</p>
          ))}
        </dd>
        <dt>Held by</dt>
        <dd>
          <code>{plain(rule)}</code> {plain(reason)}
        </dd>
      </dl>
      {caveat && <Notice text={caveat} />}
    </div>
  );
}

function Control({ field: { name, label, hint, initial, required, long, verbatim, choices } }: { field: Field }) {
  const shared = { id: `field-${name}`, name, required };
  const area = useRef<HTMLTextAreaElement>(null);
  const fill = async (file?: File): Promise<void> => {
    if (file && area.current) area.current.value = await file.text();
  };
  const typed = { ...shared, placeholder: hint, defaultValue: initial };
  return (
    <div class="field">
      <label for={shared.id}>{label}</label>
      {choices ? (
        <select {...shared}>
          <option value="">{hint}</option>
          {choices.map((choice) => (
            <option key={choice} selected={choice === initial}>
              {choice}
            </option>
          ))}
        </select>
      ) : long ? (
        <textarea {...typed} ref={area} rows={verbatim ? 10 : 5} class={verbatim ? "verbatim" : undefined} />
      ) : (
        <input {...typed} autocomplete="off" autocapitalize="off" />
      )}
      {verbatim && (
        <input
          type="file"
          aria-label={`${label} from a file`}
          onChange={({ currentTarget }) => fill(currentTarget.files?.[0])}
        />
      )}
    </div>
  );
}

interface FormProps {
  action: Action;
  /** It has no outcome if it was left without being sent. One that was sent may end after the dialog has closed. */
  ended(outcome?: ActionResult): void;
  closed(): void;
}

/** Asks what an action needs, and runs it. What was typed stays if it fails, and comes back if it is left. */
export function FormDialog({ action, ended, closed }: FormProps) {
  const { dashboard } = useSession();
  const dialog = useRef<HTMLDialogElement>(null);
  const form = useRef<HTMLFormElement>(null);
  const [problem, setProblem] = useState<string>();
  const [running, setRunning] = useState(false);
  const [fields] = useState(() => fieldsOf(action));
  const [left] = useState(() => new AbortController());
  const { title = "", note, approval, takes } = action.form ?? {};
  useLayoutEffect(() => dialog.current?.showModal(), []);

  const typed = (): Answers => Object.fromEntries(new FormData(form.current ?? undefined)) as Answers;
  const submit = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (running) return;
    setRunning(true);
    const outcome = await perform(action, dashboard, typed(), left.signal);
    setRunning(false);
    if (outcome.failed && !left.signal.aborted) return setProblem(outcome.text);
    if (!left.signal.aborted) close();
    ended(outcome);
  };
  const close = (): void => {
    left.abort();
    dialog.current?.close();
    closed();
  };
  const leave = (): void => {
    keepDraft(action, typed());
    close();
    if (!running) ended();
  };
  return (
    <dialog ref={dialog} aria-labelledby="dialog-title" onCancel={leave} onClose={() => left.signal.aborted || leave()}>
      <form
        ref={form}
        onSubmit={submit}
        onKeyDown={(event) => {
          if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
        }}
      >
        <h2 id="dialog-title">{plain(title)}</h2>
        {note && <Text text={note} tone="quiet" />}
        {approval && <HeldCall approval={approval} />}
        {takes && <Takes takes={takes} />}
        {fields.map((field) => (
          <Control key={field.name} field={field} />
        ))}
        <footer>
          <div role="alert">{problem && <Notice text={problem} tone="bad" />}</div>
          <div class="buttons">
            <button type="button" onClick={leave}>
              Cancel
            </button>
            <button
              type="submit"
              class="primary"
              autofocus={!!takes}
              aria-busy={running}
              data-action={`${identityOf(action)}, confirmed`}
            >
              {action.form?.verb ?? action.label}
            </button>
          </div>
        </footer>
      </form>
    </dialog>
  );
}
