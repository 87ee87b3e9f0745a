import { freeDiskBytes } from "../../ground/host/files.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import { counted, formatSize } from "../../ground/protocol/wording.ts";
import { capableAgents } from "../dispatch/routing.ts";
import { liveAttempts } from "../tasks/attempt-row.ts";
import { isApart } from "../tasks/candidates.ts";
import { firstInLane, laneHeads } from "../tasks/line.ts";
import { waitingByReason } from "../tasks/queries.ts";
import { laneOf, type TaskRow, taskByNo, taskWithId } from "../tasks/row.ts";
import { amountOf, bookedAgainst, type Cap, capsOn, describeCap, formatAmount, objectionOf } from "./caps.ts";
import type { Cost } from "./cost.ts";
import { standingPauses, whyPaused } from "./pauses.ts";
import { billingOf, choiceOf, lackOfKey } from "./payer.ts";
import { CAUTIOUS_PRICE, tariffOf } from "./tariff.ts";
import type { Spend } from "./totals.ts";

/** These keep `status` quick however long the history and the queue are. */
const MOST_PAST_TASKS = 200;
const MOST_IN_LANE = 500;
const NEEDED = ["id", "kind", "lane", "cost_nanos", "live_attempt", "parent", "request"] satisfies (keyof TaskRow)[];

/** What each of the latest tasks that were done has cost, by repository. */
function pastSpend(reader: Reader): Map<string | undefined, Spend[]> {
  const latest = reader.all<Spend & { name: string }>(
    `SELECT * FROM spend INDEXED BY spend_by_day WHERE kind = 'task' ORDER BY day DESC LIMIT ${MOST_PAST_TASKS}`,
  );
  const done = latest.flatMap((spend) => {
    const task = taskWithId(reader, spend.name);
    return task?.status === "done" && task.kind !== "session" ? { ...spend, repo: laneOf(task).repo } : [];
  });
  return Map.groupBy(done, ({ repo }) => repo);
}

/** Agents' tasks that are yet to finish, by lane. */
function workAhead(reader: Reader): Pick<TaskRow, (typeof NEEDED)[number]>[][] {
  const rows = [
    ...laneHeads(reader, "agent").flatMap(({ lane }) => firstInLane(reader, lane, MOST_IN_LANE, NEEDED)),
    ...waitingByReason(reader, MOST_IN_LANE, NEEDED)
      .flat()
      .filter(({ live_attempt }) => live_attempt === null),
    ...liveAttempts(reader).map(({ task }) => taskByNo(reader, task)),
  ];
  // Candidates count in their task, as they do in what tasks have cost.
  const ofAgents = rows.filter((task) => task.kind !== "session" && laneOf(task).by === "agent" && !isApart(task));
  return [...Map.groupBy(ofAgents, ({ lane }) => lane).values()];
}

/** Weighs each cap against the work ahead, at what a task in the same repository has cost. */
function capWarnings(cost: Cost): string[] {
  const { ledger } = cost.tasks;
  const lanes = workAhead(ledger);
  const past = lanes.length > 0 ? pastSpend(ledger) : undefined;
  const warnings: string[] = [];
  const needs = new Map<string, { cap: Cap; tasks: number; amount: number }>();
  for (const [first, ...others] of lanes) {
    const lane = first && laneOf(first);
    const agent = lane && capableAgents(cost.tasks, lane)[0];
    const billed = agent && billingOf(cost, choiceOf(cost, agent), { repo: lane.repo, family: [first.id] });
    if (!billed) continue;
    const objection = objectionOf(cost, { ...billed.payer, family: [] });
    if (objection) warnings.push(objection.detail);
    const history = objection ? undefined : past?.get(lane.repo);
    if (!history) continue;
    for (const cap of capsOn(cost, billed.payer)) {
      const usual = history.reduce((sum, spend) => sum + amountOf(cap, spend), 0) / history.length;
      if (cap.account.kind !== "family") {
        const need = needs.getOrInsert(`${cap.unit} ${cap.name}`, { cap, tasks: 0, amount: 0 });
        need.tasks += 1 + others.length;
        for (const task of [first, ...others])
          need.amount += Math.max(0, usual - (cap.unit === "usd" ? task.cost_nanos : 0));
      } else if (usual > cap.limit) {
        const where = lane.repo ? ` in ${lane.repo}` : "";
        warnings.push(
          `A task${where} has cost ${formatAmount(cap, usual)} on average, which is over the ${describeCap(cap)}. ${cap.fix}`,
        );
      }
    }
  }
  for (const { cap, tasks, amount } of needs.values()) {
    const left = cap.limit - bookedAgainst(ledger, cap);
    if (amount <= left) continue;
    const need = `${counted(tasks, "task")} may need ${formatAmount(cap, amount)}, going by earlier ones`;
    const enough = `enough for about ${Math.floor((tasks * left) / amount)}`;
    warnings.push(`${need}. The ${describeCap(cap)} has ${formatAmount(cap, left)} left, ${enough}. ${cap.fix}`);
  }
  return warnings;
}

function agentWarnings(cost: Cost): string[] {
  return Object.entries(cost.tasks.config.current.agents).flatMap(([name, { placement }]) => {
    const choice = choiceOf(cost, name);
    const keyless = lackOfKey(choice);
    if (keyless && placement !== "node" && placement !== "nomad") return keyless.detail;
    const offer = billingOf(cost, choice, { family: [] })?.offer;
    if (!offer || !tariffOf(cost, offer)?.isCautious) return [];
    const price = `$${CAUTIOUS_PRICE.input} in and $${CAUTIOUS_PRICE.output} out for a million tokens`;
    return `No price list has ${offer.model}, so it counts at ${price}. Add its real price under [prices].`;
  });
}

function diskWarnings({ tasks: { config, paths } }: Cost): string[] {
  const [free, least] = [freeDiskBytes(paths.state), config.current.limits.min_free_disk];
  if (free >= 2 * least) return [];
  return [`${formatSize(free)} of disk space is free, and no task starts below ${formatSize(least)}. See: colibri gc`];
}

/** What would stop the night's work, in words. */
export const outlookOf = (cost: Cost): string[] => [
  ...new Set([...capWarnings(cost), ...agentWarnings(cost), ...diskWarnings(cost)]),
];

/** For the answer to a plan, which does not list the paused providers as `status` does. */
export function planWarnings(cost: Cost): string[] {
  const { clock, ledger } = cost.tasks;
  const paused = standingPauses(ledger).filter(({ until }) => until > clock.now());
  return [...outlookOf(cost), ...paused.map((pause) => whyPaused(pause).detail)];
}
