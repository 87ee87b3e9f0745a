import { useEffect, useRef, useState } from "preact/hooks";
import { identityOf, type Offered, runsAtOnce } from "../../../dashboard/action.ts";
import type { Desk } from "../../../dashboard/desk.ts";
import { deskActions, undoAction } from "../../../dashboard/desk-actions.ts";
import { TOO_SOON } from "../../../dashboard/desk-wording.ts";
import { landAllAction } from "../../../dashboard/landing.ts";
import { useNotes } from "../diff/watching.ts";
import { useOverview, useSession, useShortcuts } from "../hooks.ts";

const KEYS: Record<string, [keys: string, does: string][]> = {
  Decide: [
    ["y", "Accept, or approve"],
    ["x X", "Reject, or reject with a reason"],
    ["r R", "Send back or answer, or add a message to your comments"],
    ["t b", "Retry, raise the budget"],
    ["u", "Undo"],
    ["l", "Land all that is ready"],
  ],
  Move: [
    ["j k", "Next and previous task"],
    ["J K", "Next and previous file"],
    ["e E", "Next and previous place that needs your eyes"],
    ["] [", "Next and previous change"],
    ["↓ ↑", "Next and previous line. Shift selects"],
  ],
  Read: [
    ["a", "Comment on the line, or the file"],
    ["v o", "Mark the file as viewed, fold it"],
    ["f q", "List of files, queue"],
    ["s", "Side by side"],
    ["i", "Only what is new since you last saw it"],
    ["T V", "Transcript, candidates"],
  ],
};

/** It has a key, and would crowd the bar. The other capitals crowd only a phone's. */
const KEY_ONLY = "X";

function Help() {
  const dialog = useRef<HTMLDialogElement>(null);
  const show = (): void => dialog.current?.showModal();
  useShortcuts({ "?": show });
  return (
    <>
      <button type="button" class="link keyboard-only" aria-keyshortcuts="?" onClick={show}>
        Keys
      </button>
      <dialog ref={dialog} aria-label="Keys">
        <form method="dialog" class="keys">
          {Object.entries(KEYS).map(([title, keys]) => (
            <div key={title}>
              <h2>{title}</h2>
              {keys.map(([names, does]) => (
                <p key={names}>
                  <span>
                    {names.split(" ").map((name) => (
                      <kbd key={name}>{name}</kbd>
                    ))}
                  </span>
                  {does}
                </p>
              ))}
            </div>
          ))}
          <footer>
            <div class="buttons">
              <button type="submit">Close</button>
            </div>
          </footer>
        </form>
      </dialog>
    </>
  );
}

/** The decisions on the task in hand, with their keys. */
export function DeskBar({ desk }: { desk: Desk }) {
  const { scopes, begin } = useSession();
  const { approvals } = useOverview();
  const [tooSoon, setTooSoon] = useState(false);
  const hasComments = useNotes().drafts(desk.id ?? "").length > 0;
  useEffect(() => setTooSoon(false), [desk.id]);
  const allowed = (action?: Offered): Offered[] => (action && scopes.includes(action.scope ?? "write") ? [action] : []);
  const decisions = deskActions(desk, approvals).flatMap(allowed);
  const [undo, land] = [allowed(undoAction(desk)), allowed(landAllAction(undefined, () => desk.underWay))];

  // A form says what it is about, and must take the text that follows its key.
  const take = (action: Offered): void => {
    const isHasty = decisions.includes(action) && runsAtOnce(action) && !desk.settled;
    setTooSoon(isHasty);
    if (!isHasty) void begin(action);
  };
  const onKey = (action: Offered) => [action.key, ({ repeat }: KeyboardEvent) => repeat || take(action)];
  useShortcuts(Object.fromEntries([...decisions, ...undo, ...land].map(onKey)));

  const isCleared = desk.id === undefined;
  const likeliest = isCleared ? "l" : hasComments ? "r" : "y";
  const button = (action: Offered) => (
    <button
      key={identityOf(action)}
      data-action={identityOf(action)}
      type="button"
      class={action.key === likeliest ? "primary" : /[A-Z]/.test(action.key) ? "keyboard-only" : undefined}
      aria-keyshortcuts={action.key}
      onClick={() => take(action)}
    >
      {action.label}
    </button>
  );
  return (
    <div class="desk-bar" data-settled={desk.settled ? desk.id : undefined}>
      <div class="buttons">
        {[...decisions.filter(({ key }) => key !== KEY_ONLY), ...(isCleared ? land : []), ...undo].map(button)}
      </div>
      <p class="warning" role="status">
        {tooSoon && TOO_SOON}
      </p>
      <Help />
    </div>
  );
}
