// Makes one case's candidates, grades them and runs their tests on each other, with no daemon and no sandbox.
import { appendFileSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Crossing } from "../../src/ground/protocol/candidates.ts";
import { crossCandidates } from "../../src/processes/runner/evidence/candidates/crossing.ts";
import { gradeRevision } from "../../src/processes/runner/evidence/grading.ts";
import type { Standing } from "../../src/subjects/work/candidates/ranking.ts";
import { plainLab } from "../../test/evidence/plain-lab.ts";
import { git } from "../../test/support/repo.ts";
import { scratch } from "../../test/support/scratch.ts";
import { mustRun } from "../support/measure.ts";
import type { Case, Project, Wrong } from "./case.ts";

export const TRUE_FIX = "true";

export interface Trial {
  commit: string;
  standings: Standing[];
  crossing: Crossing;
  /** The candidates that pass the true fix's tests. */
  right: string[];
  /** Wrong fixes that the old tests catch, and that are therefore left out. */
  caught: string[];
}

/** Commits a wrong fix on the base, with its tests. */
async function commitWrong(repo: string, project: Project, one: Case, { edits, probes }: Wrong): Promise<string> {
  const changed = git(repo, "diff", "--name-only", `${one.commit}^`, one.commit).split("\n");
  const code = changed.filter((path) => /\.(js|py|go)$/.test(path) && !project.isTest(path));
  git(repo, "checkout", "--quiet", "--force", "--detach", `${one.commit}^`);
  git(repo, "checkout", one.commit, "--", ...code);
  for (const [from, to] of edits) {
    const files = [...code, ...(project.name === "qs" ? ["lib/utils.js"] : [])].map((path) => join(repo, path));
    const file = files.find((path) => readFileSync(path, "utf8").replace(from, to) !== readFileSync(path, "utf8"));
    if (!file) throw new Error(`${one.commit} does not hold ${from}`);
    writeFileSync(file, readFileSync(file, "utf8").replace(from, to));
  }
  if (probes.length > 0) {
    const { path, text, command } = project.evaluator(probes);
    writeFileSync(join(repo, path), text);
    const printed = await mustRun(["sh", "-c", command], { cwd: repo, env: process.env });
    git(repo, "clean", "--quiet", "-fdx");
    const values = printed.match(/(?<=^=).*/gm) ?? [];
    const tests = project.tests(
      one.file,
      probes.map((probe, at) => ({ probe, value: values[at] ?? "" })),
    );
    appendFileSync(join(repo, tests.path), tests.text);
  }
  git(repo, "add", "--all");
  git(repo, "commit", "--quiet", "--allow-empty", "-m", "A wrong fix");
  return git(repo, "rev-parse", "HEAD");
}

export async function tryCase(checkouts: string, project: Project, one: Case): Promise<Trial> {
  const root = scratch();
  const repo = join(root, "repo");
  const env = { PACKAGES: join(checkouts, "node_modules"), PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1", GOFLAGS: "-trimpath" };
  symlinkSync(env.PACKAGES, join(root, "node_modules"));
  git(root, "clone", "--quiet", "--shared", join(checkouts, project.name), repo);
  const [base = "", fixed = ""] = git(repo, "rev-parse", `${one.commit}^`, one.commit).split("\n");
  const question = { command: project.check(one.file), tests: [] };
  const [lab, whole] = [question.command, project.wholeSuite].map((command) => plainLab(repo, command, { env }));
  const failuresOf = async (commit: string): Promise<string[]> => {
    const { ending, tests } = await whole.run(commit, { repeat: 0 });
    const named = tests.filter(({ status }) => status === "failed" || status === "broken").map(({ id }) => id);
    return ending === "passed" || named.length > 0 ? named : ["all"];
  };
  const passesTestsOf = async (commit: string, head: string): Promise<boolean> => {
    const [ours, theirs] = await Promise.all([lab.trees.files(head), lab.trees.files(commit)]);
    const paths = [...ours.keys(), ...theirs.keys()].filter(project.isTest);
    const mixed = await lab.trees.compose(head, new Map(paths.map((path) => [path, theirs.get(path)])));
    return (await lab.run(mixed, { repeat: 0 })).ending === "passed";
  };

  const heads = new Map([[TRUE_FIX, fixed]]);
  const caught: string[] = [];
  for (const [at, wrong] of one.wrongs.entries()) {
    const head = await commitWrong(repo, project, one, wrong);
    const failures = await failuresOf(head);
    // Some old tests fail with today's tools, whatever the code.
    const known = failures.length > 0 ? await failuresOf(base) : [];
    if (failures.every((id) => known.includes(id))) heads.set(`wrong${at + 1}`, head);
    else caught.push(`wrong${at + 1}`);
  }
  const standings: Standing[] = [];
  const right: string[] = [];
  for (const [id, head] of heads) {
    const { grade, evidence } = await gradeRevision(lab, { ...question, base, head });
    if (!grade) throw new Error(`${one.commit}: ${id} fails its own check: ${evidence.newlyFail?.names}`);
    standings.push({ id, outcome: "finished", grade, files: 1, lines: 0, proving: evidence.newlyPass?.names });
    if (await passesTestsOf(fixed, head)) right.push(id);
  }
  const entrants = standings.map(({ id, grade }) => ({
    id,
    base,
    head: heads.get(id) ?? "",
    altered: grade === "altered",
  }));
  const asked = git(repo, "log", "-1", "--format=%s", fixed);
  return {
    commit: one.commit,
    standings,
    crossing: await crossCandidates(lab, { ...question, entrants, asked }),
    right,
    caught,
  };
}
