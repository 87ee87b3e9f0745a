// Hides real fixes among wrong ones, and counts how often a right one is chosen.
// Usage: scripts/bun bench/choosing.ts CHECKOUTS RESULTS
// CHECKOUTS holds clones named qs, sqlparse and pflag, and a node_modules with what qs's tests need. Each case's runs
// are kept in the directory RESULTS, so that a change to the ranking alone is measured without making them again.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { firstDifference, type Ranked, rank, type Standing } from "../src/subjects/work/candidates/ranking.ts";
import { pflag } from "./choosing/pflag.ts";
import { qs } from "./choosing/qs.ts";
import { sqlparse } from "./choosing/sqlparse.ts";
import { TRUE_FIX, type Trial, tryCase } from "./choosing/trial.ts";
import { bench, inFlight } from "./support/measure.ts";

const [checkouts = "", results = ""] = process.argv.slice(2).map((path) => resolve(path));

/** The chance of a right choice, since those that tie for first place may have been named in any order. */
function chanceOf(
  { right }: Trial,
  standings: Standing[],
  crossing: Trial["crossing"],
  excused = (_: Ranked) => false,
): number {
  const ranked = rank(standings, crossing);
  const tied = ranked.filter((one) => !firstDifference(one, ranked[0]));
  return tied.filter((one) => right.includes(one.id) || excused(one)).length / tied.length;
}

const failsOthers = ({ crossing, right }: Trial): boolean =>
  crossing.runs.some(({ on, testsOf, result }) => on === TRUE_FIX && result === "fails" && !right.includes(testsOf));

const WAYS: Record<string, (trial: Trial) => number> = {
  "As Colibri chooses": (trial) => chanceOf(trial, trial.standings, trial.crossing),
  "The same, or else flagged as disputed": (trial) =>
    chanceOf(trial, trial.standings, trial.crossing, ({ failing }) => failing.length > 0),
  "By the check alone": ({ right, standings }) => right.length / standings.length,
  "By grade and size alone": (trial) => chanceOf(trial, trial.standings, { ...trial.crossing, runs: [] }),
  "If the true fix had come without tests": (trial) =>
    chanceOf(
      trial,
      trial.standings.map((one) => (one.id === TRUE_FIX ? { ...one, grade: "passes", proving: [] } : one)),
      { ...trial.crossing, runs: trial.crossing.runs.filter(({ testsOf }) => testsOf !== TRUE_FIX) },
    ),
};

function summarise(name: string, trials: Trial[]): void {
  console.log(`\n${name}: ${trials.length} fixes`);
  for (const [way, chance] of Object.entries(WAYS)) {
    const sum = trials.reduce((total, trial) => total + chance(trial), 0);
    console.log(`  ${way.padEnd(40)} ${sum.toFixed(1).padStart(5)}  ${((100 * sum) / trials.length).toFixed(0)}%`);
  }
}

await bench(async () => {
  mkdirSync(results, { recursive: true });
  const cases = [qs, sqlparse, pflag].flatMap((project) =>
    [...project.cases, ...(project.laterCases ?? [])].map((one) => ({ project, one })),
  );
  const trials: Trial[] = [];
  await inFlight(3, cases.length, async (at) => {
    const { project, one } = cases[at];
    const file = join(results, `${project.name}-${one.commit}.json`);
    try {
      if (!existsSync(file)) writeFileSync(file, JSON.stringify(await tryCase(checkouts, project, one)));
    } catch (error) {
      return console.log(`${project.name} ${one.commit} could not be tried: ${error}`);
    }
    const trial: Trial = JSON.parse(readFileSync(file, "utf8"));
    const [best, next] = rank(trial.standings, trial.crossing);
    const how = `${best.id} by ${(next && firstDifference(best, next)) ?? "order"}`;
    const verdict = trial.right.includes(best.id) ? "right" : "WRONG";
    console.log(
      [project.name, one.commit, verdict, how, `right: ${trial.right}`, `caught: ${trial.caught}`].join("\t"),
    );
    // With no wrong fix left there is nothing to choose.
    if (trial.right.length < trial.standings.length) trials.push(trial);
  });

  const others = trials.flatMap(({ standings, right, crossing }) =>
    standings
      .filter(({ id }) => id !== TRUE_FIX)
      .map(({ id }) => ({
        isRight: right.includes(id),
        run: crossing.runs.find((run) => run.testsOf === id && run.on === TRUE_FIX),
      })),
  );
  const wrong = others.filter(({ isRight }) => !isRight);
  const counts = {
    "pass the true fix's tests": others.length - wrong.length,
    "are wrong": wrong.length,
    "of those have tests": wrong.filter(({ run }) => run).length,
    "have tests that the true fix fails": wrong.filter(({ run }) => run?.result === "fails").length,
    "have tests of private names": wrong.filter(({ run }) => run?.privateNames).length,
  };
  console.log(
    `\nOf ${others.length} other fixes: ${Object.entries(counts)
      .map(([what, count]) => `${count} ${what}`)
      .join(", ")}.`,
  );
  const isLater = ({ commit }: Trial): boolean =>
    cases.some(({ project, one }) => one.commit === commit && project.laterCases?.includes(one));
  summarise("All", trials);
  summarise(
    "The first set",
    trials.filter((trial) => !isLater(trial)),
  );
  summarise("The later set", trials.filter(isLater));
  summarise("Where a wrong fix's tests pin its wrong behaviour", trials.filter(failsOthers));
});
