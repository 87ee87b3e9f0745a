import type { Score } from "./methods/candidates.ts";
import { formatCost } from "./wording.ts";

/** The scoreboard's columns after the agent's name. */
export const SCORE_COLUMNS: [heading: string, cell: (score: Score) => string][] = [
  ["Per landed", ({ costPerLandedUsd }) => (costPerLandedUsd === undefined ? "-" : formatCost(costPerLandedUsd))],
  ["Cost", ({ costUsd }) => formatCost(costUsd)],
  ["Landed", ({ landed }) => String(landed)],
  ["Rejected", ({ rejected }) => String(rejected)],
  ["Escalated", ({ escalated }) => String(escalated)],
  ["Not chosen", ({ notChosen }) => String(notChosen)],
  ["Dropped", ({ dropped }) => String(dropped)],
  ["Open", ({ open }) => String(open)],
  ["Tasks", ({ tasks }) => String(tasks)],
  ["Tries", ({ tries }) => String(tries)],
];

export const SCORE_NOTE =
  "Per landed is cost over landed. Cost includes work that did not land, and leaves out tasks that are still open.";
