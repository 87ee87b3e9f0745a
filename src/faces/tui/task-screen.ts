import type { TranscriptEntry } from "../../ground/protocol/attempt-event.ts";
import type { Approval } from "../../ground/protocol/methods/gate.ts";
import type { Result } from "../../ground/protocol/methods.ts";
import { plain } from "../../ground/protocol/plain-text.ts";
import type { Related } from "../../ground/protocol/task.ts";
import { bold, dim, yellow } from "../cli/output.ts";
import type { Offered } from "../dashboard/action.ts";
import { approvalActions, taskActions } from "../dashboard/actions.ts";
import { Feed } from "../dashboard/feed.ts";
import { Feeds } from "../dashboard/feeds.ts";
import { type OpenTask, taskQuery } from "../dashboard/queries.ts";
import { ENTRIES_KEPT, Transcript } from "../dashboard/transcript.ts";
import { brokenDependency, taskFacts, taskStanding, taskState } from "../dashboard/wording.ts";
import { DiffPage } from "./desk/page.ts";
import { Pager } from "./pager.ts";
import type { AppShell, Hint, Screen } from "./screen.ts";
import { aboutApproval } from "./tabs/approvals.ts";
import { inverse, paint, rule, spread, wrap, wrapPhrase } from "./text.ts";
import { entryLines } from "./transcript.ts";

const PARTS = ["Transcript", "Diff", "Details"] as const;
const STANDING_LINES = 3;

/** One task: its live transcript, its diff and its details. */
export class TaskScreen implements Screen {
  private readonly shell: AppShell;
  private readonly id: string;
  private readonly task: Feed<OpenTask>;
  private readonly transcript: Transcript;
  private readonly files: Feeds<Result<"task.files">>;
  private readonly diff: DiffPage;
  private part: (typeof PARTS)[number] = "Transcript";
  private readonly pagers = { Transcript: new Pager(true), Details: new Pager() };
  private wrapped = { width: 0, lines: new WeakMap<TranscriptEntry, string[]>() };

  constructor(shell: AppShell, id: string) {
    this.shell = shell;
    this.id = id;
    this.task = new Feed(shell.dashboard, taskQuery(id), shell.redraw);
    this.transcript = new Transcript(shell.dashboard, id, shell.redraw);
    this.files = new Feeds(shell.dashboard, shell.redraw);
    this.diff = new DiffPage(shell, this.files);
  }

  render(width: number, height: number): string[] {
    const task = this.task.value;
    if (!task) return ["", ...wrap(this.task.problem ?? "Loading…", width, "   ")];
    const approval = this.approval();
    const standing = approval ? aboutApproval(approval) : [{ text: taskStanding(task) ?? "", tone: "quiet" as const }];
    const said = standing.flatMap((phrase) => (phrase.text ? wrapPhrase(phrase, width - 2) : []));
    const isCut = !approval && said.length > STANDING_LINES;
    const head = [
      spread(bold(plain(task.title)), `  ${paint(taskState(task))}`, width - 2),
      ...said.slice(0, STANDING_LINES),
      ...(isCut ? [yellow("… All of it is under Details.")] : []),
    ].map((line) => ` ${line}`);
    const body = this.body(task, width - 2, height - head.length - 1);
    const parts = PARTS.map((part) => (part === this.part ? inverse(`[${part}]`) : dim(` ${part} `))).join("");
    const { below } = this.part === "Diff" ? this.diff.viewport : this.pagers[this.part];
    const divider = spread(rule(1) + parts + rule(width), below ? dim(` ${below} more ↓ `) : "", width);
    return [...head, divider.replace("…", "─"), ...body.map((line) => ` ${line}`)];
  }

  press(key: string): boolean {
    if (key === "tab" || key === "shift+tab") {
      this.part = PARTS.at((PARTS.indexOf(this.part) + (key === "tab" ? 1 : -1)) % PARTS.length) ?? this.part;
    } else if (key === "o" && this.related) {
      this.shell.open(this.related.id);
    } else return (this.part === "Diff" ? this.diff : this.pagers[this.part]).press(key);
    return true;
  }

  hints(actions: Hint[]): Hint[] {
    const open: Hint[] = this.related ? [["o", `open ${this.related.relation}`]] : [];
    return [
      ["tab", (PARTS[PARTS.indexOf(this.part) + 1] ?? PARTS[0]).toLowerCase()],
      ...actions,
      ...open,
      ["esc", "back"],
    ];
  }

  actions(): Offered[] {
    const approval = this.approval();
    const pane = this.shell.panes.value?.find(({ id }) => id === this.id);
    return [
      ...(approval ? approvalActions(approval) : []),
      ...(this.task.value ? taskActions(this.task.value, this.shell.notes, pane) : []),
    ];
  }

  stop(): void {
    for (const source of [this.task, this.transcript, this.files]) source.stop();
  }

  /** The other task that matters most to this one. */
  private get related(): { id: string; relation: string } | undefined {
    const task = this.task.value;
    if (!task) return undefined;
    const { cause, dependsOn, partOf, subtasks = [] } = task;
    const unfinished = (tasks: Related[]): Related | undefined => tasks.find(({ status }) => status !== "done");
    const [relation, other] =
      Object.entries({
        dependency: brokenDependency(task) ?? cause ?? unfinished(dependsOn),
        subtask: unfinished(subtasks),
        parent: partOf,
      }).find(([, one]) => one) ?? [];
    return relation && other ? { id: other.id, relation } : undefined;
  }

  private approval(): Approval | undefined {
    return this.shell.approvals.value?.find(({ taskId }) => taskId === this.id);
  }

  private body(task: OpenTask, width: number, height: number): string[] {
    if (this.part === "Diff") {
      this.diff.update(task, {
        width: width - 1,
        above: task.repo ? [] : [dim("It has no repository, and so no diff.")],
      });
      return this.diff.viewport.view(height);
    }
    const pager = this.pagers[this.part];
    if (this.part === "Transcript") return pager.view(this.transcriptLines(width), height);
    const facts = taskFacts(task).flatMap(({ label, ...phrase }) =>
      wrapPhrase(phrase, width - 12).map((line, index) => dim((index ? "" : label).padEnd(12)) + line),
    );
    const standing = wrap(taskStanding(task) ?? "", width);
    const whole = standing.length > STANDING_LINES ? [...standing, ""] : [];
    return pager.view([...whole, ...facts, "", ...wrap(task.description, width)], height);
  }

  private transcriptLines(width: number): string[] {
    const { entries, problem } = this.transcript;
    if (problem || !entries?.length)
      return wrap(problem ?? (entries ? "Nothing has run yet." : "Loading…"), width).map(dim);
    if (this.wrapped.width !== width) this.wrapped = { width, lines: new WeakMap() };
    return [
      ...(entries.length < ENTRIES_KEPT ? [] : [dim(`For what came before: colibri logs ${this.id}`)]),
      ...entries.flatMap((entry) => this.wrapped.lines.getOrInsertComputed(entry, () => entryLines(entry, width))),
    ];
  }
}
