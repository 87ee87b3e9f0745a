import { useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { formatCost } from "../../../../ground/protocol/wording.ts";

const HEIGHT = 220;
const DAY_SECONDS = 86_400;
const dayName = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });
const formatDay = (day: number): string => dayName.format(day * DAY_SECONDS * 1000);

/** `2027-01-02` as days since the epoch. */
export const dayNumber = (date: string): number => Date.parse(date) / 1000 / DAY_SECONDS;

function optionsFor(element: HTMLElement): uPlot.Options {
  const colour = (name: string) => (): string => getComputedStyle(element).getPropertyValue(name);
  const axis = { stroke: colour("--quiet"), font: `12px ${colour("--sans")()}`, ticks: { show: false } };
  return {
    width: element.clientWidth,
    height: HEIGHT,
    cursor: { drag: { x: false }, y: false, points: { show: false } },
    scales: {
      x: { time: false, range: (_plot, first, last) => [first - 0.5, last + 0.5] },
      y: { range: (_plot, _least, most) => [0, most * 1.1 || 1] },
    },
    axes: [
      {
        ...axis,
        grid: { show: false },
        size: 32,
        space: 64,
        incrs: [1, 2, 7, 14, 28],
        values: (_plot, days) => days.map(formatDay),
      },
      { ...axis, grid: { stroke: colour("--line"), width: 1 }, size: 64, values: (_plot, usd) => usd.map(formatCost) },
    ],
    series: [
      { label: "Day", value: (_plot, day) => (day === null ? "today" : formatDay(day)) },
      {
        label: "Cost",
        fill: colour("--accent"),
        width: 0,
        points: { show: false },
        paths: uPlot.paths.bars?.({ size: [0.7, 48], radius: 0.12 }),
        value: ({ data }, usd) => formatCost(usd ?? data[1]?.at(-1) ?? 0),
      },
    ],
  };
}

/** Dollars by day, as bars. A click on one picks its day. */
export function Chart({ days, costs, pick }: { days: number[]; costs: number[]; pick(day: number): void }) {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(undefined);
  useLayoutEffect(() => {
    const element = holder.current as HTMLElement;
    const chart = new uPlot(optionsFor(element), [[], []], element);
    const resizing = new ResizeObserver(() => chart.setSize({ width: element.clientWidth, height: HEIGHT }));
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    resizing.observe(element);
    scheme.onchange = () => chart.redraw();
    chart.over.onclick = ({ offsetX }) => pick(Math.round(chart.posToVal(offsetX, "x")));
    plot.current = chart;
    return () => {
      scheme.onchange = null;
      resizing.disconnect();
      chart.destroy();
    };
  }, []);
  useLayoutEffect(() => plot.current?.setData([days, costs]), [days.join(), costs.join()]);
  const spent = days.flatMap((day, index) => (costs[index] ? `${formatDay(day)}: ${formatCost(costs[index])}` : []));
  return <div ref={holder} role="img" aria-label={`Cost by day. ${spent.join(", ")}`} />;
}
