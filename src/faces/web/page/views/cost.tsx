import { plain } from "../../../../ground/protocol/plain-text.ts";
import { SCORE_COLUMNS, SCORE_NOTE } from "../../../../ground/protocol/score-wording.ts";
import { formatTokens, totalOf } from "../../../../ground/protocol/tokens.ts";
import { formatCost, isoDay } from "../../../../ground/protocol/wording.ts";
import { raiseCap } from "../../../dashboard/budgets.ts";
import {
  type CostReport,
  costQuery,
  isDate,
  PERIODS,
  periodWording,
  SCORE_PERIOD,
  scoreboardQuery,
} from "../../../dashboard/spending.ts";
import { Buttons } from "../acting.tsx";
import { useParam } from "../address.ts";
import { useFeed, useOverview } from "../hooks.ts";
import { Bar, Budget, Choice, Empty, Figures, Notice, Page, Pending, Section, taskHref } from "../parts.tsx";
import { Chart, dayNumber } from "./chart.tsx";

const DAY_MS = 86_400_000;
const FIRST_SHOWN = 8;
const MORE_SHOWN = 50;
const BREAKDOWNS = [
  ["task", "Costliest tasks"],
  ["agent", "By agent"],
  ["model", "By model"],
  ["repo", "By repository"],
] as const;

function Breakdown({ by, title, period }: { by: CostReport["by"]; title: string; period: string }) {
  const [limit, setLimit] = useParam(`${by}s`, String(FIRST_SHOWN));
  const { rows = [], more } = useFeed(costQuery(period, by, Number(limit) || FIRST_SHOWN)).value ?? {};
  const most = Math.max(...rows.map(({ costUsd }) => costUsd ?? 0)) || 1;
  if (rows.length === 0) return null;
  return (
    <Section title={title}>
      <div class="card budgets">
        {rows.map(({ name, title, costUsd }) => (
          <div key={name} class="budget">
            {title ? <a href={taskHref(name)}>{plain(title)}</a> : <span>{plain(name || "None")}</span>}
            <span>{formatCost(costUsd)}</span>
            <Bar share={(costUsd ?? 0) / most} />
          </div>
        ))}
        {more && (
          <button type="button" class="link" onClick={() => setLimit(String(rows.length + MORE_SHOWN))}>
            Show more than these {rows.length}
          </button>
        )}
      </div>
    </Section>
  );
}

function Scores() {
  const { value, problem } = useFeed(scoreboardQuery);
  if (problem) return <Pending problem={problem} />;
  if (!value?.agents.length) return null;
  const inOneRepo = new Set(value.rows.map(({ repo }) => repo)).size === 1;
  return (
    <Section title="Scoreboard">
      <p class="meta">
        {SCORE_PERIOD}. {SCORE_NOTE}
      </p>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <div class="card scores" tabIndex={0}>
        <table>
          <thead>
            <tr>
              <th>Agent</th>
              <th>Repository</th>
              {SCORE_COLUMNS.map(([title]) => (
                <th key={title}>{title}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {[...(inOneRepo ? [] : value.agents), ...value.rows].map((score) => (
              <tr key={`${score.agent} ${score.repo}`}>
                <th scope="row">{plain(score.agent)}</th>
                <td title={score.repo}>{plain(score.repo?.split("/").at(-1) ?? "All")}</td>
                {SCORE_COLUMNS.map(([title, cell]) => (
                  <td key={title}>{cell(score)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Section>
  );
}

function Spending({
  report: { from, to, moments, rows, total },
  pick,
}: {
  report: CostReport;
  pick(date: string): void;
}) {
  const costs = new Map(rows.map(({ name, costUsd }) => [dayNumber(name), costUsd ?? 0]));
  const days = Array.from({ length: dayNumber(to) - dayNumber(from) + 1 }, (_, index) => dayNumber(from) + index);
  if (total.calls === 0) {
    return (
      <Empty title="No model was called in this time">Each call is booked here as it ends, for every agent.</Empty>
    );
  }
  return (
    <>
      <Figures
        figures={[
          ["Spent", formatCost(total.costUsd)],
          ["Model calls", total.calls],
          ["Tokens", formatTokens(totalOf(total))],
          ["Read from cache", `${Math.round(total.cacheHitRate * 100)}%`],
        ]}
      />
      {total.unpricedTokens > 0 && (
        <Notice
          text={`${formatTokens(total.unpricedTokens)} tokens have no known price, and are left out of the cost.`}
        />
      )}
      {total.estimatedUsd > 0 && (
        <Notice
          text={`${formatCost(total.estimatedUsd)} is an estimate, for calls whose usage was never reported.`}
          tone="quiet"
        />
      )}
      {!moments && from !== to && (
        <Section title="By day">
          <div class="card chart">
            <Chart
              days={days}
              costs={days.map((day) => costs.get(day) ?? 0)}
              pick={(day) => pick(isoDay(day * DAY_MS))}
            />
          </div>
        </Section>
      )}
    </>
  );
}

export function CostView() {
  const [period, setPeriod] = useParam("period", "30");
  const { value: report, problem } = useFeed(costQuery(period, "day"));
  const budgets = useOverview().status?.budgets ?? [];
  const tools = (
    <>
      <Choice label="Period" options={PERIODS} value={period} choose={setPeriod} />
      <input
        type="date"
        aria-label="Day"
        value={isDate(period) ? period : ""}
        onChange={({ currentTarget: { value } }) => value && setPeriod(value)}
      />
    </>
  );
  return (
    <Page title="Cost" about={report ? periodWording(report) : "\u00a0"} tools={tools}>
      {report && !problem ? <Spending report={report} pick={setPeriod} /> : <Pending problem={problem} />}
      <div class="columns">
        {budgets.length > 0 && (
          <Section title="Budgets">
            <div class="card budgets">
              {budgets.map((budget) => (
                <div key={budget.id} class="raisable">
                  <Budget budget={budget} />
                  <Buttons actions={[raiseCap(budget)]} />
                </div>
              ))}
            </div>
          </Section>
        )}
        {!problem && BREAKDOWNS.map(([by, title]) => <Breakdown key={by} by={by} title={title} period={period} />)}
      </div>
      <Scores />
    </Page>
  );
}
