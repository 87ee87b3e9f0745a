// Stages each pair of CooperBench's features for one of its tasks, and compares what is ready with what git and the
// check say of that pair. Usage: scripts/bun bench/clashes.ts DATASET/PROJECT/TASK CHECKOUT CHECK [SETUP]
import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { startColibri } from "../test/support/colibri.ts";
import { git } from "../test/support/repo.ts";
import { scratch } from "../test/support/scratch.ts";
import { bench, report } from "./support/measure.ts";

const [data = "", checkout = "", verify = "", setup = "true"] = process.argv.slice(2);
const succeeds = (action: () => unknown): Promise<boolean> =>
  Promise.try(action).then(
    (result) => result !== false,
    () => false,
  );

await bench(async () => {
  const [repo, plain] = [join(scratch(), "repo"), join(scratch(), "plain")];
  const base = /^BASE_COMMIT="?(\w+)/m.exec(readFileSync(join(data, "setup.sh"), "utf8"))?.[1] ?? "";
  git(".", "clone", "--quiet", resolve(checkout), repo);
  git(repo, "checkout", "--quiet", "-B", "main", base);
  const settings = Object.entries({ path: repo, verify, setup, mounts: [resolve(data)] }).map(
    ([key, value]) => `${key} = ${JSON.stringify(value)}`,
  );
  const colibri = await startColibri({ config: `keep_awake = false\n[repos.bench]\n${settings.join("\n")}` });

  // Each feature is one task. Only the two of a pair are left unrejected at a time.
  const features = [];
  for (const name of readdirSync(data).filter((entry) => /^feature\d+$/.test(entry))) {
    const { id } = await colibri.intake({
      repo,
      title: name,
      command: ["git", "apply", resolve(data, name, "feature.patch")],
    });
    const { task } = await colibri.call("task.wait", { id });
    if (task.ready) features.push(task);
    else console.log(`${name} is left out, since it is not ready alone: ${task.detail ?? task.notReady.detail}`);
    await colibri.call("task.reject", { id });
  }
  git(".", "clone", "--quiet", repo, plain);
  const inPlace = { cwd: plain, env: { PATH: process.env.PATH, HOME: scratch() } };

  const counts = { conflicting: 0, failing: 0, passing: 0, "wrongly both ready": 0, "wrongly held back": 0 };
  for (const [index, first] of features.entries()) {
    for (const second of features.slice(index + 1)) {
      const decide = (undo: boolean) =>
        Promise.all([first, second].map(({ id }) => colibri.call("task.reject", { id, undo })));
      await decide(true);
      await colibri.call("staging.list", { wait: true });
      const ready = (await colibri.task(first.id)).ready && (await colibri.task(second.id)).ready;
      await decide(false);

      git(plain, "reset", "--quiet", "--hard", first.head);
      const merges = await succeeds(() => git(plain, "merge", "--quiet", "--no-edit", second.head));
      const passes = merges && Bun.spawnSync(["sh", "-c", verify], inPlace).success;
      counts[passes ? "passing" : merges ? "failing" : "conflicting"]++;
      if (ready !== passes) counts[ready ? "wrongly both ready" : "wrongly held back"]++;
    }
  }
  for (const [what, count] of Object.entries(counts)) report(`Pairs: ${what}`, count, "");
});
