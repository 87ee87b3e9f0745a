import type { Scoreboard } from "../../../ground/protocol/methods/candidates.ts";
import { plain } from "../../../ground/protocol/plain-text.ts";
import { SCORE_COLUMNS } from "../../../ground/protocol/score-wording.ts";
import { formatTokens, totalOf } from "../../../ground/protocol/tokens.ts";
import { counted, formatCost, isoDay } from "../../../ground/protocol/wording.ts";
import { bold, dim } from "../../cli/output.ts";
import type { Offered } from "../../dashboard/action.ts";
import { raiseCap } from "../../dashboard/budgets.ts";
import type { Query } from "../../dashboard/feed.ts";
import {
  type CostReport,
  costQuery,
  PERIODS,
  periodWording,
  SCORE_PERIOD,
  scoreboardQuery,
} from "../../dashboard/spending.ts";
import { budgetAmounts, budgetShare, tightestBudget } from "../../dashboard/wording.ts";
import type { AppShell, Hint } from "../screen.ts";
import { paint, toned } from "../text.ts";
import type { Column, Row, Tab } from "./tab.ts";

const BAR_WIDTH = 20;
const PAGE_ROWS = 200;
const MOST_ROWS = 10_000;
const DAY_MS = 86_400_000;
const NARROW_SCORE_COLUMNS = 4;
const WIDE = 120;
const VIEWS = ["task", "agent", "model", "repo", "day", "scoreboard"] as const;

type Value = CostReport | Scoreboard;

const plainCells = (texts: string[]): Row["cells"] => texts.map((text) => ({ text }));

class CostTab implements Tab<Value> {
  readonly name = "Cost";
  readonly hints: Hint[] = [
    ["← →", "period"],
    ["v", "view"],
  ];
  private view: (typeof VIEWS)[number] = "task";
  /** A place among `PERIODS`. Below zero, it counts single days back from today. */
  private place = PERIODS.findIndex(([period]) => period === "7");

  get columns(): Column[] {
    if (this.view === "scoreboard") {
      const figures = SCORE_COLUMNS.map(([title], index) => ({
        title: title.toUpperCase(),
        right: true,
        from: index < NARROW_SCORE_COLUMNS ? 0 : WIDE,
      }));
      return [{ title: "AGENT", width: 16 }, ...figures, { title: "REPOSITORY", share: 1 }];
    }
    const figures = ["COST", "CALLS", "TOKENS"].map((title) => ({ title, right: true }));
    return [...figures, { title: this.view.toUpperCase(), share: 1 }];
  }

  get empty(): string {
    return this.view === "scoreboard"
      ? "No agent has worked in a repository in this time."
      : "No model was called in this time.";
  }

  private get period(): [period: string, label: string] {
    const today = Date.now() - new Date().getTimezoneOffset() * 60_000;
    return PERIODS[this.place] ?? [isoDay(today + this.place * DAY_MS), "One day"];
  }

  query(_search: string, pages: number): Query<Value> {
    if (this.view === "scoreboard") return scoreboardQuery as Query<Value>;
    return costQuery(this.period[0], this.view, Math.min(pages * PAGE_ROWS, MOST_ROWS)) as Query<Value>;
  }

  press(key: string): boolean {
    if (key === "v") this.view = VIEWS[VIEWS.indexOf(this.view) + 1] ?? VIEWS[0];
    else if (key === "left") this.place--;
    else if (key === "right") this.place = Math.min(this.place + 1, PERIODS.length - 1);
    else return false;
    return true;
  }

  actions({ status }: AppShell): Offered[] {
    const budget = status.value && tightestBudget(status.value);
    return budget ? [raiseCap(budget)] : [];
  }

  heading({ status }: AppShell, value?: Value): string[] {
    const bars = (status.value?.budgets ?? []).map((budget) => {
      const amounts = budgetAmounts(budget);
      const full = Math.round(budgetShare(budget) * BAR_WIDTH);
      const bar = toned(amounts.tone ?? "good", "█".repeat(full)) + dim("░".repeat(BAR_WIDTH - full));
      return `   ${bar}  ${paint(amounts)}  ${dim(plain(budget.name))}`;
    });
    const sum =
      value &&
      "total" in value &&
      `${formatCost(value.total.costUsd)} in ${counted(value.total.calls, "call")}, ${periodWording(value)}`;
    const title =
      this.view === "scoreboard" ? `${bold("Scoreboard")}  ${SCORE_PERIOD}` : `${bold(this.period[1])}  ${sum || ""}`;
    return ["", ...bars, "", `   ${title}`];
  }

  rows(_shell: AppShell, value: Value): Row[] {
    if ("agents" in value) {
      return value.rows.map((score) => ({
        id: `${score.agent} ${score.repo}`,
        cells: plainCells([score.agent, ...SCORE_COLUMNS.map(([, cell]) => cell(score)), score.repo ?? ""]),
      }));
    }
    return value.rows.map((row) => ({
      id: row.name,
      opens: row.title === undefined ? undefined : row.name,
      cells: plainCells([
        formatCost(row.costUsd),
        String(row.calls),
        formatTokens(totalOf(row)),
        row.title ?? (row.name || "none"),
      ]),
    }));
  }
}

export const costTab: Tab<Value> = new CostTab();
