// Grades commits of a checkout, each as a task on its parent. Usage: scripts/bun bench/replay.ts CHECKOUT CONFIG COMMIT...
// CONFIG is a config.toml with a [repos] section for the checkout: its check, and whatever that needs.
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { evidenceLine } from "../src/ground/protocol/evidence-wording.ts";
import { startColibri } from "../test/support/colibri.ts";
import { git } from "../test/support/repo.ts";
import { scratch } from "../test/support/scratch.ts";
import { bench } from "./support/measure.ts";

const [checkout = ".", configFile = "", ...commits] = process.argv.slice(2);

await bench(async () => {
  const repo = resolve(checkout);
  const patches = scratch();
  const agent = `[agents.replay]\nharness = "test"\nmounts = ["${patches}"]`;
  const colibri = await startColibri({
    config: `${await Bun.file(configFile).text()}\n${agent}`,
    env: { HOME: homedir() },
  });
  const counts = new Map<string, number>();
  for (const commit of commits) {
    const patch = join(patches, "patch");
    git(repo, "diff", "--binary", `--output=${patch}`, `${commit}^`, commit);
    const title = git(repo, "log", "-1", "--format=%s", commit);
    const command = ["git", "apply", "--index", patch];
    const { id } = await colibri.intake({ repo, title, base: `${commit}^`, agent: "replay", command });
    const { task } = await colibri.call("task.wait", { id });
    // Work that is ready would be staged, which is not what is measured. A run of failures would pause the repository.
    await colibri.call("task.reject", { id });
    await colibri.call("dispatch.resume", {});
    const result = task.revision?.grade ?? task.reason;
    const runs = task.revision?.evidence?.runs ?? "-";
    console.log(
      [commit, result, task.ready ? "ready" : "-", runs, title, evidenceLine(task.revision) ?? task.detail].join("\t"),
    );
    counts.set(result, (counts.get(result) ?? 0) + 1);
  }
  console.log([...counts].map(([result, count]) => `${count} ${result}`).join(", "));
});
