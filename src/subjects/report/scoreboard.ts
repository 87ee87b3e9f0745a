// What became of each agent's tasks, and what that cost. It is worked out from the ledger when asked.
import type { Reader } from "../../ground/ledger/sql.ts";
import type { Score, Scoreboard } from "../../ground/protocol/methods/candidates.ts";
import { toUsd } from "../../ground/protocol/money.ts";
import type { Paid } from "../cost/paid.ts";
import { isErrand } from "../tasks/errands.ts";
import { lastBefore } from "../tasks/queries.ts";
import { summariseRoots } from "../tasks/summaries.ts";
import { type Fate, type Turn, turnsOf } from "./turns.ts";

/** Other work gets a turn after this many tasks. */
const PAGE = 250;

/** What an agent's turns add up to. */
interface Tally {
  fates: Record<Fate, number>;
  tries: number;
  decided: Paid;
  open: Paid;
}

type Tallies = Map<string, Tally>;

const emptyTally = (): Tally => ({
  fates: { landed: 0, rejected: 0, escalated: 0, notChosen: 0, dropped: 0, open: 0 },
  tries: 0,
  decided: { nanos: 0, unpriced: false },
  open: { nanos: 0, unpriced: false },
});

function count(byAgent: Tallies, turn: Turn): void {
  const tally = byAgent.getOrInsertComputed(turn.agent, emptyTally);
  const paid = turn.fate === "open" ? tally.open : tally.decided;
  tally.fates[turn.fate]++;
  tally.tries += turn.tries;
  paid.nanos += turn.nanos;
  paid.unpriced ||= turn.unpriced;
}

const usdOf = ({ nanos, unpriced }: Paid): number | null => (unpriced ? null : toUsd(nanos));

function scoreOf(agent: string, { fates, tries, decided, open }: Tally, repo?: string): Score {
  const costUsd = usdOf(decided);
  const tasks = Object.values(fates).reduce((sum, some) => sum + some);
  return {
    ...{ agent, repo, tasks, ...fates, costUsd, tries },
    openCostUsd: usdOf(open),
    costPerLandedUsd: fates.landed === 0 ? undefined : costUsd && costUsd / fates.landed,
  };
}

/** The cheapest for a landed task first, then those with no known price, then those that have landed nothing. */
function scoresOf(byAgent: Tallies, repo?: string): Score[] {
  const price = ({ costPerLandedUsd }: Score): number => costPerLandedUsd ?? Number.MAX_VALUE;
  return [...byAgent]
    .map(([agent, tally]) => scoreOf(agent, tally, repo))
    .sort((a, b) => price(a) - price(b) || b.landed - a.landed || a.agent.localeCompare(b.agent));
}

export async function buildScoreboard(reader: Reader, only: { repo?: string; since?: number }): Promise<Scoreboard> {
  const overall: Tallies = new Map();
  const byRepo = new Map<string, Tallies>();
  for (let after: number | undefined = lastBefore(reader, only.since ?? 0); after !== undefined; ) {
    const page = summariseRoots(reader, after, PAGE, only.repo);
    const wanted = page.filter((task) => !isErrand(task));
    for (const turn of turnsOf(reader, wanted)) {
      const inRepo = byRepo.getOrInsertComputed(turn.repo, () => new Map());
      count(inRepo, turn);
      count(overall, turn);
    }
    after = page[PAGE - 1]?.no;
    await new Promise(setImmediate);
  }
  const repos = [...byRepo].sort(([a], [b]) => a.localeCompare(b));
  return { rows: repos.flatMap(([repo, byAgent]) => scoresOf(byAgent, repo)), agents: scoresOf(overall) };
}
