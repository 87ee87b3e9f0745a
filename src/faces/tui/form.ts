import { Editor, Input, type TUI } from "@earendil-works/pi-tui";
import type { Approval } from "../../ground/protocol/methods/gate.ts";
import { plain, plainLines } from "../../ground/protocol/plain-text.ts";
import { bold, dim, red, yellow } from "../cli/output.ts";
import { type Action, type Answers, type Field, fieldsOf, keepDraft, perform } from "../dashboard/action.ts";
import { callParts } from "../dashboard/held-call.ts";
import { byDestination, takenFacts } from "../dashboard/landing.ts";
import { approvalEffects, askerOf, type Phrase } from "../dashboard/wording.ts";
import { Pager } from "./pager.ts";
import type { AppShell, Hint, Screen } from "./screen.ts";
import { wrap, wrapExactly, wrapPhrase } from "./text.ts";

const LEAST_LABEL_WIDTH = 12;
const LIST_THEME = { selectedPrefix: String, selectedText: String, description: dim, scrollInfo: dim, noMatch: dim };

function controlFor(tui: TUI, { long, initial = "", hint, choices }: Field): Input | Editor {
  if (long) {
    const editor = new Editor(tui, { borderColor: dim, selectList: LIST_THEME });
    editor.setText(plainLines(initial));
    return editor;
  }
  const placeholder = plain([hint, choices?.join(", ")].filter(Boolean).join(", or one of: "));
  const input = new Input({ prompt: "", placeholder, placeholderStyle: dim });
  // As a paste, so that the cursor is at its end.
  if (initial) input.handleInput(`\x1b[200~${plain(initial)}\x1b[201~`);
  return input;
}

const textOf = (control: Input | Editor): string =>
  control instanceof Editor ? control.getExpandedText() : control.getValue();

/** Asks what an action needs, and runs it. What was typed stays if it fails, and comes back if it is left. */
export class Form implements Screen {
  private readonly shell: AppShell;
  private readonly action: Action;
  private readonly done: (outcome: Phrase) => void;
  private readonly controls: { field: Field; control: Input | Editor; first: string }[];
  private readonly pager = new Pager();
  private readonly preambles = new Map<number, string[]>();
  private readonly left = new AbortController();
  private focus = 0;
  private problem?: string;
  private running = false;
  /** Whether the end was in sight at the last drawing. Keys can page on ahead of that. */
  private endShown?: boolean;

  constructor(shell: AppShell, tui: TUI, action: Action, done: (outcome: Phrase) => void) {
    this.shell = shell;
    this.action = action;
    this.done = done;
    this.controls = fieldsOf(action).map((field) => {
      const control = controlFor(tui, field);
      return { field, control, first: textOf(control) };
    });
  }

  render(width: number, height: number): string[] {
    const room = width - 2;
    const labelWidth = Math.max(LEAST_LABEL_WIDTH, ...this.controls.map(({ field }) => field.label.length + 1));
    const fields = this.controls.flatMap(({ field, control }, index) => {
      control.focused = index === this.focus;
      const label = (control.focused ? bold : dim)(
        `${control.focused ? "›" : " "} ${field.label}`.padEnd(labelWidth + 2),
      );
      const lines = control.render(Math.max(room - labelWidth - 2, 4));
      const labelled = field.long ? 1 : 0;
      return lines.map((line, row) => (row === labelled ? label : " ".repeat(labelWidth + 2)) + line);
    });
    const problem = this.problem === undefined ? [] : wrap(this.problem, room).map(red);
    const preamble = this.preambles.getOrInsertComputed(room, () => this.preamble(room));
    const shown = this.pager.view(preamble, height - fields.length - problem.length - 2);
    const more = this.pager.below ? yellow(`${this.pager.below} more lines below`) : "";
    this.endShown = this.pager.below === 0;
    const title = bold(plain(this.action.form?.title ?? ""));
    return [title, ...shown, more, ...fields, ...problem].map((line) => ` ${line}`);
  }

  press(key: string, data: string): boolean {
    const control = this.controls[this.focus]?.control;
    const count = this.controls.length;
    if (key === "escape") this.leave();
    else if (this.running) return true;
    else if (control instanceof Editor && (data === "\n" || /^(ctrl\+j|(shift|alt)\+enter)$/.test(key))) {
      control.insertTextAtCursor("\n");
    } else if (key === "enter") void this.submit();
    else if (!control || key === "pageUp" || key === "pageDown") this.pager.press(key);
    else if (key === "tab" || key === "shift+tab") this.focus = (this.focus + (key === "tab" ? 1 : count - 1)) % count;
    else control.handleInput(data);
    return true;
  }

  hints(): Hint[] {
    const long = this.controls[this.focus]?.field.long;
    return [
      ["enter", this.unread() ? "read on" : (this.action.form?.verb ?? this.action.label).toLowerCase()],
      ...(this.controls.length > 1 ? [["tab", "next field"] as Hint] : []),
      ...(this.controls.length > 0 && this.pager.below > 0 ? [["pgdn", "read on"] as Hint] : []),
      ...(long ? [["ctrl+j", "new line"] as Hint] : []),
      ["esc", "cancel"],
    ];
  }

  /** Nothing is approved before its end has been on the screen. */
  private unread(): boolean {
    return this.controls.length === 0 && !(this.endShown ?? !this.action.form?.approval);
  }

  private preamble(width: number): string[] {
    const { note, approval, takes = [] } = this.action.form ?? {};
    const taken = byDestination(takes).flatMap(([where, tasks]) => [
      "",
      ...wrap(`Onto ${plain(where)}`, width).map(bold),
      ...tasks.flatMap((one) => {
        const { size, cautions } = takenFacts(one, this.shell.notes);
        const warnings = cautions.flatMap((text) => wrap(text, width, "    ").map(yellow));
        return [...wrap(`${plain(one.title)} · ${size}`, width, "  "), ...warnings];
      }),
    ]);
    return [...(note ? wrap(note, width) : []), ...taken, ...(approval ? this.approvalLines(approval, width) : [])];
  }

  private approvalLines(approval: Approval, width: number): string[] {
    const { tool, reason, rule, caveat } = approval;
    const part = (title: string, lines: string[]): string[] => ["", dim(title), ...lines];
    return [
      ...part("For", wrap(plain(askerOf(approval, this.shell.panes.value)), width, "  ")),
      ...part(
        `Exactly this (${plain(tool)})`,
        callParts(approval).flatMap(({ name, text }) => [
          ...(name ? wrap(plain(name), width).map(bold) : []),
          ...wrapExactly(text, width),
        ]),
      ),
      ...part(
        "Effects",
        approvalEffects(approval).flatMap((effect) => wrap(plain(effect), width, "  ")),
      ),
      ...part(`Held by ${plain(rule)}`, wrap(reason, width, "  ")),
      ...(caveat ? ["", ...wrapPhrase({ text: caveat, tone: "warning" }, width)] : []),
    ];
  }

  private typed(): Answers {
    // A control changes tabs and control characters, so a field that was left alone gives what it was given.
    return Object.fromEntries(
      this.controls.map(({ field, control, first }) => [
        field.name,
        textOf(control) === first ? field.initial : textOf(control),
      ]),
    );
  }

  private leave(): void {
    keepDraft(this.action, this.typed());
    this.left.abort();
    this.shell.back();
  }

  private async submit(): Promise<void> {
    if (this.unread()) return void this.pager.press("pageDown");
    this.running = true;
    const outcome = await perform(this.action, this.shell.dashboard, this.typed(), this.left.signal);
    if (this.left.signal.aborted) this.shell.say(outcome);
    else if (outcome.failed) this.problem = outcome.text;
    else this.done(outcome);
    void outcome.later?.then(this.shell.say);
    this.running = false;
    this.shell.redraw();
  }
}
