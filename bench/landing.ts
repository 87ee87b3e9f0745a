// Lands 50 ready tasks, beside a script that merges and checks them one at a time.
// Usage: scripts/bun bench/landing.ts CHECKOUT CHECK [SETUP]
import { join, resolve } from "node:path";
import { startColibri } from "../test/support/colibri.ts";
import { commit, git } from "../test/support/repo.ts";
import { scratch } from "../test/support/scratch.ts";
import { actionsOn } from "../test/work/morning.ts";
import { bench, inFlight, mustRun, report, timed } from "./support/measure.ts";

const [checkout = ".", check = "", setup = "true"] = process.argv.slice(2);
const TASKS = 50;
const BAD = 37;
/** The check, which also fails on two files that are each harmless alone. */
const verify = `! ls moved bad-${BAD} 2>/dev/null && ${check}`;

/** The tasks are accepted unchecked, and the check is configured afterwards, so that making them takes no 50 runs. */
async function night(staging: boolean, name: (index: number) => string) {
  const repo = join(scratch(), "repo");
  git(".", "clone", "--quiet", resolve(checkout), repo);
  git(repo, "checkout", "--quiet", "-B", "main");
  const config = `keep_awake = false\n[repos.bench]\npath = "${repo}"\nstaging = ${staging}\n`;
  const colibri = await startColibri({ config });
  const tasks: { id: string; branch: string }[] = [];
  await inFlight(4, TASKS, async (index) => {
    tasks[index] = await colibri.shell(`echo ${index} > ${name(index)}`, { repo, title: `Add file ${index}` });
  });
  await colibri.configure(`${config}verify = ${JSON.stringify(verify)}\nsetup = ${JSON.stringify(setup)}`);
  // This runs setup, as the night's tasks would have.
  await colibri.call("task.wait", { id: (await colibri.intake({ repo, command: ["true"] })).id });
  await Promise.all(tasks.map(({ id }) => colibri.call("task.accept", { id })));
  await colibri.call("staging.list", { wait: true });
  const { land, checksRun } = actionsOn(colibri, repo);
  const landAll = async (what: string, expected: number): Promise<number> => {
    const before = checksRun();
    const ms = await timed(async () => {
      const landed = (await land("--ready")).filter(({ state }: { state: string }) => state === "landed");
      if (landed.length !== expected) throw new Error(`${landed.length} tasks landed, of ${expected}.`);
    });
    report(`${what}: time`, ms / 1000, "s");
    report(`${what}: runs of the check`, checksRun() - before, "");
    return ms;
  };
  return { repo, tasks, landAll };
}

await bench(async () => {
  await (await night(true, (index) => `note-${index}`)).landAll("Target still", TASKS);

  const { repo, tasks, landAll } = await night(true, (index) => `note-${index}`);
  const byScript = join(scratch(), "repo");
  git(".", "clone", "--quiet", repo, byScript);
  for (const where of [byScript, repo]) commit(where, { moved: "" });
  const colibri = await landAll("Target moved", TASKS);
  const inPlace = { cwd: byScript, env: { PATH: process.env.PATH, HOME: scratch() } };
  await mustRun(["sh", "-c", setup], inPlace);
  const script = await timed(async () => {
    for (const { branch } of tasks) {
      git(byScript, "merge", "--quiet", "--no-edit", `origin/${branch}`);
      await mustRun(["sh", "-c", verify], inPlace);
    }
  });
  report("A script that merges and checks one at a time", script / 1000, "s");
  report("Target moved: faster than the script by", script / colibri, "x");

  const withBad = await night(false, (index) => `bad-${index}`);
  commit(withBad.repo, { moved: "" });
  await withBad.landAll("One bad task", TASKS - 1);
});
