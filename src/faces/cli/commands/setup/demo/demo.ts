import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import type { Client } from "../../../../../ground/client/client.ts";
import { ownEnv, SELF } from "../../../../../ground/host/self.ts";
import { shellLine } from "../../../../../ground/host/shell-quoting.ts";
import type { Task } from "../../../../../ground/protocol/task.ts";
import { probeSandbox } from "../../../../../processes/runner/sandboxes/choose.ts";
import { examples } from "../../../command.ts";
import { EXIT } from "../../../exit-codes.ts";
import { bold, dim, print, printJson, wantsJson } from "../../../output.ts";
import { PLAIN_GIT, startScratchDaemon } from "../../daemon/scratch.ts";
import { scratchFolder } from "../../daemon/scratch-folder.ts";
import { inShop, makeShop, nightIn } from "./shop.ts";

/** One task runs at a time, so the same one always loses the clash. */
const CONFIG = { max_running: 1, agents: { scripted: { harness: "test" } } };

/** Staging may send finished work back, so the night is over only when nothing has happened during one whole look. */
async function morningAfter(client: Client, ids: string[]): Promise<Task[]> {
  for (;;) {
    const { seq } = await client.call("status");
    await client.call("staging.list", { wait: true });
    const tasks = await Promise.all(ids.map(async (id) => (await client.call("task.wait", { id })).task));
    if ((await client.call("status")).seq === seq) return tasks;
  }
}

/** What the report's reader should look out for. */
function storyOf({ title, ready, revision }: Task): string[] {
  if (revision?.grade === "altered")
    return [`  "${title}" passes only because it weakened a test, so it is held back.`];
  return ready && revision?.number === 2
    ? [`  "${title}" clashed with other work, and its agent has settled that.`]
    : [];
}

export function demo(command: Command): void {
  command
    .option("--keep", "leave the demo's daemon and files, to look around")
    .addHelpText("after", examples("demo", "demo --keep"))
    .action(async ({ keep }: { keep?: boolean }) => {
      using root = scratchFolder(tmpdir(), "colibri-demo-");
      const repo = join(root.path, "shop");
      await makeShop(repo);
      const { home, client, stop } = await startScratchDaemon(root.path, CONFIG);
      const quiet = wantsJson(command);
      const tell = (text: string): void => void (quiet || print(text));
      /** Runs a command of Colibri's as the user would, so that what is shown is its own output. */
      const type = async (...args: string[]): Promise<void> => {
        tell(bold(`\n$ colibri ${args.join(" ")}`));
        const argv = [SELF, "--socket", join(home, "colibri.sock"), ...args];
        const typed = Bun.spawn(argv, {
          cwd: repo,
          env: { ...ownEnv(), ...PLAIN_GIT },
          stdout: quiet ? "ignore" : "inherit",
          stderr: "inherit",
        });
        if ((await typed.exited) !== 0) process.exitCode = EXIT.failed;
      };
      let isKept = false;
      try {
        const { tasks: queued } = await client.call("task.plan", nightIn(repo));
        tell(
          `${bold("The evening.")} Four tasks are queued for a small shop. The agent is scripted, and the rest is real.`,
        );
        for (const { id, title } of queued) tell(`  ${dim(id)}  ${title}`);
        const { sandbox } = await probeSandbox();
        const how = sandbox ? "in a sandbox" : "in a copy of its own";
        tell(`\n${bold("The night.")} Each is run ${how}, graded by its tests, and stacked with the others.`);
        if (!sandbox) tell("Real agents need a sandbox, and none works here yet. To see why: colibri doctor");
        const tasks = await morningAfter(
          client,
          queued.map(({ id }) => id),
        );
        tell([bold("\nThe morning."), ...tasks.flatMap(storyOf)].join("\n"));
        await type("report");
        await type("land", "--ready");
        const history = await inShop(repo, ["log", "--format=%h %s", "main"]);
        tell(`${bold("\n$ git log --oneline")}\n${history}\n`);
        const audit = await client.call("audit.verify");
        if (!audit.intact || tasks.some(({ status }) => status !== "done")) process.exitCode = EXIT.failed;
        isKept = keep === true;
        if (quiet) printJson({ tasks, history: history.split("\n"), audit, home: keep && home });
        else if (keep)
          print(`To look around: export COLIBRI_HOME=${shellLine([home])}; colibri tui. When finished: colibri stop`);
        else if (process.exitCode) print("That is not how the night should have gone. To find out why: colibri doctor");
        else print("To use your own agents: colibri init");
      } finally {
        if (isKept) root.keep();
        else await stop();
      }
    });
}
