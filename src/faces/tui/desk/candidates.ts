import type { Comparison } from "../../../ground/protocol/methods/candidates.ts";
import type { Result } from "../../../ground/protocol/methods.ts";
import { plain } from "../../../ground/protocol/plain-text.ts";
import type { Task } from "../../../ground/protocol/task.ts";
import { closingOf, formatChanges, formatCost } from "../../../ground/protocol/wording.ts";
import { bold, dim, green } from "../../cli/output.ts";
import type { Offered } from "../../dashboard/action.ts";
import { chooseAction, comparisonQuery, nameOf, resultsOf } from "../../dashboard/candidates.ts";
import { gradeOf } from "../../dashboard/desk-wording.ts";
import { DiffReader } from "../../dashboard/diff/reader.ts";
import { filesQuery, revisionShown } from "../../dashboard/diff-query.ts";
import { Feed, type Query } from "../../dashboard/feed.ts";
import { Feeds } from "../../dashboard/feeds.ts";
import { taskState } from "../../dashboard/wording.ts";
import { Pager } from "../pager.ts";
import type { AppShell, Hint, Screen } from "../screen.ts";
import { fit, inverse, paint, wrap, wrapPhrase } from "../text.ts";
import { DiffRows } from "./diff.ts";
import { type PageRow, textRows } from "./file-rows.ts";

const NARROWEST_COLUMN = 38;

const queryOf = (candidate: Task): Query<Result<"task.files">> =>
  filesQuery(candidate, { revision: revisionShown(candidate) });

/** Each try at a task in a column of its own, the best first. */
export class CandidatesScreen implements Screen {
  private readonly shell: AppShell;
  private readonly comparison: Feed<Comparison>;
  private readonly files: Feeds<Result<"task.files">>;
  private readonly diffs = new Map<string, DiffRows>();
  private readonly pager = new Pager();
  private selectedId?: string;

  constructor(shell: AppShell, id: string) {
    this.shell = shell;
    this.comparison = new Feed(shell.dashboard, comparisonQuery(id), shell.redraw);
    this.files = new Feeds(shell.dashboard, shell.redraw);
  }

  private get place(): number {
    return Math.max(this.comparison.value?.candidates.findIndex(({ id }) => id === this.selectedId) ?? 0, 0);
  }

  render(width: number, height: number): string[] {
    const { value: comparison, problem } = this.comparison;
    if (!comparison) return wrap(problem ?? "Loading…", width, " ");
    const { candidates, choice } = comparison;
    const count = Math.max(Math.min(candidates.length, Math.floor(width / NARROWEST_COLUMN)), 1);
    const first = Math.max(this.place - count + 1, 0);
    const shown = candidates.slice(first, first + count);
    const room = Math.floor(width / count) - 2;
    this.files.keep(shown.map(queryOf));
    const columns = shown.map((candidate) => this.column(comparison, candidate, room));
    const beside = (cells: string[]): string => cells.map((cell) => ` ${fit(cell, room)}`).join(dim("│"));
    const head = [
      ...wrap(choice?.why ?? "None has been chosen yet.", width - 1, " "),
      beside(shown.map((candidate) => this.heading(comparison, candidate))),
    ];
    const indices = [...Array(Math.max(0, ...columns.map(({ length }) => length))).keys()];
    const body = this.pager.view(indices, height - head.length);
    return [...head, ...body.map((index) => beside(columns.map((rows) => rows[index]?.draw() ?? "")))];
  }

  press(key: string): boolean {
    const step = { left: -1, right: 1 }[key];
    if (!step) return this.pager.press(key);
    this.selectedId = this.comparison.value?.candidates[this.place + step]?.id ?? this.selectedId;
    return true;
  }

  actions(): Offered[] {
    const comparison = this.comparison.value;
    const candidate = comparison?.candidates[this.place];
    if (
      !comparison ||
      candidate?.status !== "done" ||
      !candidate.revision ||
      comparison.choice?.candidate === candidate.id
    )
      return [];
    return [chooseAction(comparison.task, candidate, nameOf(comparison, candidate.id))];
  }

  hints(actions: Hint[]): Hint[] {
    return [["← →", `select, of ${this.comparison.value?.candidates.length ?? 0}`], ...actions, ["esc", "back"]];
  }

  stop(): void {
    this.comparison.stop();
    this.files.stop();
  }

  private heading(comparison: Comparison, candidate: Task): string {
    const name = plain(nameOf(comparison, candidate.id));
    const label = candidate === comparison.candidates[this.place] ? inverse(`[${name}]`) : bold(` ${name} `);
    const chosen = comparison.choice?.candidate === candidate.id ? green("  chosen") : "";
    return `${label} ${paint(gradeOf(candidate) ?? taskState(candidate))}${chosen}`;
  }

  private column(comparison: Comparison, candidate: Task, width: number): PageRow[] {
    const { id, changes, costUsd, detail, revision } = candidate;
    const said = [
      {
        text: [changes && formatChanges(changes), formatCost(costUsd)].filter(Boolean).join(" · "),
        tone: "quiet" as const,
      },
      { text: detail ?? closingOf(candidate)?.summary ?? "" },
      ...resultsOf(comparison, candidate),
    ];
    const query = queryOf(candidate);
    const { value, problem } = this.files.of(query) ?? {};
    const reader = (): DiffReader =>
      new DiffReader(this.shell.dashboard, this.shell.notes, id, { revision: revisionShown(candidate) });
    const diff = this.diffs.getOrInsertComputed(query.key, () => new DiffRows(reader(), this.shell.redraw));
    const rows = value
      ? diff.of(value, revision?.review?.findings ?? [], width, false)
      : textRows(wrap(problem ?? "Loading…", width));
    return textRows([...said.flatMap((phrase) => wrapPhrase(phrase, width)), ""]).concat(rows);
  }
}
