// Gives a checkout to Colibri twice, and times each workspace. Usage: scripts/bun bench/warm.ts CHECKOUT CONFIG
// CONFIG is a config.toml with a [repos] section for the checkout, and the hosts that its setup needs.
import { homedir } from "node:os";
import { resolve } from "node:path";
import { startColibri } from "../test/support/colibri.ts";
import { bench, report } from "./support/measure.ts";

const [checkout = ".", configFile = ""] = process.argv.slice(2);

await bench(async () => {
  const colibri = await startColibri({ config: await Bun.file(configFile).text(), env: { HOME: homedir() } });
  for (const which of ["First", "Second"]) {
    const { id, createdAt } = await colibri.intake({ repo: resolve(checkout), command: ["true"] });
    const { task } = await colibri.call("task.wait", { id });
    if (task.status !== "done") throw new Error(`${task.detail}\n${await colibri.output(id)}`);
    const { entries } = await colibri.call("task.log", { id });
    report(
      `${which} task: from intake to a ready workspace`,
      entries.find(({ event }) => event.phase === "agent").at - createdAt,
      "ms",
    );
  }
});
