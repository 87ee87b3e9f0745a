import type { TargetedEvent } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Approval } from "../../../ground/protocol/methods/gate.ts";
import { exactLines, plain } from "../../../ground/protocol/plain-text.ts";
import { type Action, type Answers, type Field, perform } from "../../dashboard/action.ts";
import { approvalEffects } from "../../dashboard/wording.ts";
import { useSession } from "./hooks.ts";
import { Notice, Text } from "./parts.tsx";

const PRIMARY = new Set(["Approve", "Land", "New task", "Pair"]);

/** A button for each action that this browser's sign-in allows. */
export function Buttons({ actions, disabled }: { actions: Action[]; disabled?: boolean }) {
  const { scopes, begin } = useSession();
  return (
    <div class="buttons">
      {actions
        .filter(({ scope = "write" }) => scopes.includes(scope))
        .map((action) => (
          <button
            key={action.label}
            type="button"
            class={PRIMARY.has(action.label) ? "primary" : undefined}
            disabled={disabled}
            onClick={() => begin(action)}
          >
            {action.label}
          </button>
        ))}
    </div>
  );
}

/** All of what would run, and why it was held. */
export function HeldCall({ approval }: { approval: Approval }) {
  const { tool, summary, rule, reason, caveat } = approval;
  return (
    <div class="held-call">
      <pre>{exactLines(summary)}</pre>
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

function Control({ field: { name, label, hint, initial, required, long, choices } }: { field: Field }) {
  const shared = { id: `field-${name}`, name, required };
  const typed = { ...shared, placeholder: hint, defaultValue: initial };
  return (
    <div class="field">
      <label for={shared.id}>{label}</label>
      {choices ? (
        <select {...shared}>
          <option value="">{hint}</option>
          {choices.map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </select>
      ) : long ? (
        <textarea {...typed} rows={5} />
      ) : (
        <input {...typed} autocomplete="off" autocapitalize="off" />
      )}
    </div>
  );
}

/** Asks what an action needs, and runs it. What was typed stays if it fails. */
export function FormDialog({ action, closed }: { action: Action; closed(message?: string): void }) {
  const { dashboard } = useSession();
  const dialog = useRef<HTMLDialogElement>(null);
  const [problem, setProblem] = useState<string>();
  const [running, setRunning] = useState(false);
  const { title = "", note, approval, fields = [] } = action.form ?? {};
  useLayoutEffect(() => dialog.current?.showModal(), []);

  const submit = async (event: TargetedEvent<HTMLFormElement>): Promise<void> => {
    event.preventDefault();
    if (running) return;
    setRunning(true);
    const { text, tone } = await perform(
      action,
      dashboard,
      Object.fromEntries(new FormData(event.currentTarget)) as Answers,
    );
    if (tone === "bad") setProblem(text);
    else dialog.current?.close(text);
    setRunning(false);
  };
  return (
    <dialog ref={dialog} aria-labelledby="dialog-title" onClose={(event) => closed(event.currentTarget.returnValue)}>
      <form
        onSubmit={submit}
        onKeyDown={(event) => {
          if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
        }}
      >
        <h2 id="dialog-title">{plain(title)}</h2>
        {note && <Text text={note} tone="quiet" />}
        {approval && <HeldCall approval={approval} />}
        {fields.map((field) => (
          <Control key={field.name} field={field} />
        ))}
        <div role="alert">{problem && <Notice text={problem} tone="bad" />}</div>
        <div class="buttons">
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button type="submit" class="primary" aria-busy={running}>
            {action.form?.verb ?? action.label}
          </button>
        </div>
      </form>
    </dialog>
  );
}
