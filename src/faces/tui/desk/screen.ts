import type { Result } from "../../../ground/protocol/methods.ts";
import { plain } from "../../../ground/protocol/plain-text.ts";
import { bold, dim, yellow } from "../../cli/output.ts";
import { type Offered, runsAtOnce } from "../../dashboard/action.ts";
import { Desk } from "../../dashboard/desk.ts";
import { deskActions, NO_COMMENT, undoAction } from "../../dashboard/desk-actions.ts";
import type { DeskEntry } from "../../dashboard/desk-queue.ts";
import { badgeOf, factsOf, gradeOf, OUTCOMES, sittingSummary, TOO_SOON } from "../../dashboard/desk-wording.ts";
import { Feeds } from "../../dashboard/feeds.ts";
import { landAllAction } from "../../dashboard/landing.ts";
import type { OpenTask } from "../../dashboard/queries.ts";
import { taskState } from "../../dashboard/wording.ts";
import type { AppShell, Hint, Screen } from "../screen.ts";
import { fill, fit, paint, rule, spread, wrap } from "../text.ts";
import { briefLines } from "./brief.ts";
import { CandidatesScreen } from "./candidates.ts";
import { DiffPage } from "./page.ts";
import { aroundChoice, Picker } from "./picker.ts";
import { StagingScreen } from "./staging.ts";

const QUEUE = { width: 38, from: 130 };

const KEYS: Screen["help"] = [
  `Reading
j k|next or previous task
↑ ↓ space|move; shift+↑ ↓ selects
J K|next or previous file
e E|lines that need your eyes
] [|next or previous change
enter|more context; open a file
v o|mark as viewed; fold
s|side by side
i|only what is new to you
m|the whole of long texts
f Q|list of files, of tasks
T V S|transcript, candidates, staging
esc, q|back, quit`,
  `Deciding
y|accept, or approve
x X|reject; with a reason
a|comment, or edit a comment
r R|send back; with a message
t b|retry; raise the budget
u|undo
l|land all that is ready
.|show a newer revision`,
];

function entryLine({ task, outcome }: DeskEntry, width: number): string {
  const state = outcome ? OUTCOMES[outcome] : (task.ready && gradeOf(task)) || taskState(task);
  return spread(outcome ? dim(plain(task.title)) : plain(task.title), ` ${paint(state)}`, width);
}

const pageName = ({ id, revision }: OpenTask): string => `${id} ${revision?.number}`;

/** A look at another list does not end the sitting, so its decisions can still be undone. */
let sitting: Desk | undefined;

/** The review desk: one task at a time, and staging once none is left. */
export class DeskScreen implements Screen {
  readonly help = KEYS;
  private readonly shell: AppShell;
  private readonly desk: Desk;
  private readonly files: Feeds<Result<"task.files">>;
  private readonly land: Offered;
  private staging?: StagingScreen;
  private page?: { of: string; inHand: DiffPage };
  /** A key or an answer from the daemon has changed what the page shows, and it has not been built since. */
  private isOutdated = false;
  private split = false;
  private wholeTexts = false;
  private width = 80;

  constructor(shell: AppShell) {
    const redraw = (): void => {
      this.isOutdated = true;
      shell.redraw();
    };
    this.shell = { ...shell, redraw };
    this.desk = new Desk(shell.dashboard, shell.notes, redraw, sitting);
    sitting = this.desk;
    this.files = new Feeds(shell.dashboard, redraw);
    this.land = landAllAction(undefined, () => this.desk.underWay);
  }

  render(width: number, height: number): string[] {
    const { entries } = this.desk;
    const hasQueue = width >= QUEUE.from && entries.length > 0;
    this.width = hasQueue ? width - QUEUE.width - 1 : width;
    const main = fill(this.mainLines(height), height);
    if (!hasQueue) return main;
    const queue = aroundChoice(this.queueLines(QUEUE.width - 2), this.place, height);
    return main.map((line, row) => fit(queue[row] ?? "", QUEUE.width) + dim("│") + line);
  }

  press(key: string): boolean {
    const isTaken = this.steer(key);
    this.isOutdated ||= isTaken;
    return isTaken;
  }

  actions(): Offered[] {
    const { desk } = this;
    const comment = desk.shown && this.inHand(desk.shown).commentAction();
    return [...this.decisions(), comment, undoAction(desk), this.land].filter((action) => action !== undefined);
  }

  hints(actions: Hint[]): Hint[] {
    if (!this.desk.shown) return [...actions.toReversed(), ["k", "look again"], ["esc", "back"]];
    const common = actions.filter(([key]) => !/[A-Zl]/.test(key));
    return [...common, ["j k", "task"], ["e", "needs eyes"], ["]", "change"], ["f", "files"], ["l", "land all"]];
  }

  stop(): void {
    for (const source of [this.desk, this.files, this.staging]) source?.stop();
  }

  private get place(): number {
    return this.desk.entries.findIndex(({ task }) => task.id === this.desk.id);
  }

  private steer(key: string): boolean {
    const { desk, shell } = this;
    const { shown } = desk;
    if (this.isHasty(key)) shell.say({ text: TOO_SOON, tone: "warning" });
    else if (key === "j" || key === "k") desk.step(key === "j" ? 1 : -1);
    else if (key === "a" && !(shown && this.inHand(shown).commentAction())) shell.begin(NO_COMMENT);
    else if (key === "s") this.split = !this.split;
    else if (key === "m") this.wholeTexts = !this.wholeTexts;
    else if (key === ".") desk.showNewer();
    else if (key === "S") shell.push(new StagingScreen(shell, this.land));
    else if (key === "Q") shell.push(this.queuePicker());
    else if (key === "T" && shown) shell.open(shown.id);
    else if (key === "V" && shown?.candidates) shell.push(new CandidatesScreen(shell, shown.id));
    else return (shown ? this.inHand(shown).press(key) : this.staging?.press(key)) ?? false;
    return true;
  }

  private decisions(): ReturnType<typeof deskActions> {
    return deskActions(this.desk, this.shell.approvals.value);
  }

  private isHasty(key: string): boolean {
    return !this.desk.settled && this.decisions().some((action) => action.key === key && runsAtOnce(action));
  }

  private queueLines(width: number): string[] {
    return this.desk.entries.map((entry) => entryLine(entry, width));
  }

  private queuePicker(): Picker {
    const { entries } = this.desk;
    const lines = (width: number): string[] => entries.map((entry) => entryLine(entry, width));
    return new Picker(this.shell, "Tasks", lines, this.place, (index) => this.desk.go(entries[index]?.task.id));
  }

  /** It is brought up to date if need be, since over a slow link several keys come before the next drawing. */
  private inHand(task: OpenTask): DiffPage {
    return this.page?.of === pageName(task) && !this.isOutdated ? this.page.inHand : this.rebuilt(task);
  }

  private rebuilt(task: OpenTask): DiffPage {
    const of = pageName(task);
    this.isOutdated = false;
    if (this.page?.of !== of) this.page = { of, inHand: new DiffPage(this.shell, this.files) };
    const approval = this.shell.approvals.value?.find(({ taskId }) => taskId === task.id);
    const width = this.width - 2;
    const above = [...briefLines(task, approval, width, this.wholeTexts), ""];
    this.page.inHand.update(task, { width, split: this.split, above, nearby: this.desk.nearby });
    return this.page.inHand;
  }

  private mainLines(height: number): string[] {
    const { desk, width } = this;
    const { shown: task, entries, open, newer } = desk;
    if (desk.id === undefined && desk.report) return this.clearedLines(height);
    this.staging?.stop();
    this.staging = undefined;
    if (!task) return wrap(desk.problem ?? "Loading…", width, " ").map(dim);
    const state = badgeOf(task, desk.entry?.outcome);
    const position = `${this.place < 0 ? "" : `${this.place + 1} of ${entries.length}, `}${open.length} open`;
    const head = [
      spread(bold(plain(task.title)), `  ${paint(state)}`, width - 2),
      spread(dim(plain(factsOf(task))), `  ${dim(position)}`, width - 2),
      ...(newer === undefined ? [] : [yellow(`Revision ${newer} has come since you opened this one. To show it: .`)]),
    ].map((line) => ` ${line}`);
    const inHand = this.rebuilt(task);
    const body = inHand.viewport.view(height - head.length - 1);
    const { below } = inHand.viewport;
    const [left, right] = [inHand.fileInView ? `─ ${inHand.fileInView} ` : "", below ? ` ${below} more ↓ ` : ""];
    const divider = dim(left) + rule(Math.max(width - Bun.stringWidth(left + right), 0)) + dim(right);
    return [...head, divider, ...body];
  }

  private clearedLines(height: number): string[] {
    this.staging ??= new StagingScreen(this.shell, this.land);
    const { title, about } = sittingSummary(this.desk);
    return [` ${bold(title)}  ${dim(about)}`, "", ...this.staging.render(this.width, height - 2)];
  }
}
