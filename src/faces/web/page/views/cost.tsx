import { useState } from "preact/hooks";
import type { Result } from "../../../../ground/protocol/methods.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { formatTokens, totalOf } from "../../../../ground/protocol/tokens.ts";
import { formatCost } from "../../../../ground/protocol/wording.ts";
import { costQuery } from "../../../dashboard/queries.ts";
import { useFeed, useOverview } from "../hooks.ts";
import { Bar, Budget, Choice, Empty, Figures, Notice, Page, Pending, Section, taskHref } from "../parts.tsx";
import { Chart, dayNumber } from "./chart.tsx";

const PERIODS = [7, 30, 90].map((days): [number, string] => [days, `${days} days`]);
const BREAKDOWNS = [
  ["task", "Costliest tasks"],
  ["agent", "By agent"],
  ["model", "By model"],
  ["repo", "By repository"],
] as const;

function Breakdown({ by, title, days }: { by: (typeof BREAKDOWNS)[number][0]; title: string; days: number }) {
  const rows = useFeed(costQuery({ by, days, limit: 8 })).value?.rows ?? [];
  const most = Math.max(...rows.map(({ costUsd }) => costUsd ?? 0)) || 1;
  if (rows.length === 0) return null;
  return (
    <Section title={title}>
      <div class="card budgets">
        {rows.map(({ name, title, costUsd }) => (
          <div key={name} class="budget">
            {title ? <a href={taskHref(name)}>{plain(title)}</a> : <span>{plain(name)}</span>}
            <span>{formatCost(costUsd)}</span>
            <Bar share={(costUsd ?? 0) / most} />
          </div>
        ))}
      </div>
    </Section>
  );
}

function Spending({ report: { from, to, rows, total } }: { report: Result<"cost.report"> }) {
  const costs = new Map(rows.map(({ name, costUsd }) => [dayNumber(name), costUsd ?? 0]));
  const days = Array.from({ length: dayNumber(to) - dayNumber(from) + 1 }, (_, index) => dayNumber(from) + index);
  if (total.calls === 0) {
    return (
      <Empty title="No model was called in these days">Each call is booked here as it ends, for every agent.</Empty>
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
      <Section title="By day">
        <div class="card chart">
          <Chart days={days} costs={days.map((day) => costs.get(day) ?? 0)} />
        </div>
      </Section>
    </>
  );
}

export function CostView() {
  const [days, setDays] = useState(30);
  const { value: report, problem } = useFeed(costQuery({ by: "day", days }));
  const budgets = useOverview().status?.budgets ?? [];
  return (
    <Page
      title="Cost"
      about="From the usage that providers report"
      tools={<Choice label="Period" options={PERIODS} value={days} choose={setDays} />}
    >
      {report ? <Spending report={report} /> : <Pending problem={problem} />}
      <div class="columns">
        {budgets.length > 0 && (
          <Section title="Budgets">
            <div class="card budgets">
              {budgets.map((budget) => (
                <Budget key={budget.name + budget.unit} budget={budget} />
              ))}
            </div>
          </Section>
        )}
        {BREAKDOWNS.map(([by, title]) => (
          <Breakdown key={by} by={by} title={title} days={days} />
        ))}
      </div>
    </Page>
  );
}
