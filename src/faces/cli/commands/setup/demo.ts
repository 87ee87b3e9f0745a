import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import type { Client } from "../../../../ground/client/client.ts";
import { git } from "../../../../ground/host/git.ts";
import type { Plan, Task } from "../../../../ground/protocol/task.ts";
import { examples } from "../../command.ts";
import { EXIT } from "../../exit-codes.ts";
import { bold, print, show, wantsJson } from "../../output.ts";
import { startScratchDaemon } from "../daemon/scratch.ts";
import { taskTable } from "../tasks/render.ts";
import { printTranscript } from "../tasks/transcript.ts";

const FILES = {
  "add.sh": "echo $(($1 - $2))\n",
  "test.sh": 'sum=$(sh add.sh 2 3)\n[ "$sum" = 5 ] || { echo "2 + 3 gave $sum"; exit 1; }\n',
};

/** The demo starts from nothing, so a nearly full disk is no reason to hold it. */
const CONFIG = '[agents.scripted]\nharness = "test"\n\n[limits]\nmin_free_disk = "20MB"\n';

function planFor(repo: string): Plan {
  const verify = "sh test.sh";
  const fix = [
    "run: cat add.sh",
    "write: add.sh echo $(($1 * $2))",
    "say: That should do it.",
    "---",
    "write: add.sh echo $(($1 + $2))",
    "say: The check caught my mistake. It adds now.",
  ];
  return {
    tasks: [
      { name: "fix", title: "Fix the failing test", description: fix.join("\n"), repo, verify },
      {
        title: "Record an example, on top of the fix",
        command: ["sh", "-c", "sh add.sh 20 22 | tee EXAMPLE"],
        dependsOn: ["fix"],
        repo,
        verify,
      },
    ],
  };
}

async function makeRepo(repo: string): Promise<void> {
  mkdirSync(repo);
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(repo, name), text);
  await git(repo, ["init", "--quiet", "--initial-branch=main"]);
  await git(repo, ["add", "--all"]);
  const identity = ["user.name=Colibri", "user.email=colibri@localhost", "commit.gpgSign=false"].flatMap((setting) => [
    "-c",
    setting,
  ]);
  await git(repo, [...identity, "commit", "--quiet", "--message", "Add numbers, wrongly"]);
}

async function runTasks(client: Client, repo: string, quiet: boolean): Promise<Task[]> {
  const finished: Task[] = [];
  for (const { id, title } of (await client.call("task.plan", planFor(repo))).tasks) {
    if (!quiet) {
      print(bold(`\n${id}: ${title}`));
      await printTranscript(client, id, { follow: true, format: "text" });
    }
    const { task } = await client.call("task.wait", { id });
    finished.push(task);
    // Whatever depends on it would wait for ever.
    if (task.status !== "done") break;
  }
  return finished;
}

export function demo(command: Command): void {
  command
    .option("--keep", "leave the demo's daemon and files, to look around")
    .addHelpText("after", examples("demo", "demo --keep"))
    .action(async ({ keep }: { keep?: boolean }) => {
      const root = mkdtempSync(join(tmpdir(), "colibri-demo-"));
      const repo = join(root, "repo");
      await makeRepo(repo);
      const { home, client, remove } = await startScratchDaemon(root, CONFIG);
      try {
        const tasks = await runTasks(client, repo, wantsJson(command));
        const audit = await client.call("audit.verify");
        const history = await git(repo, ["log", "--all", "--graph", "--format=%h%d %s"]);
        if (!audit.intact || tasks.some(({ status }) => status !== "done")) process.exitCode = EXIT.failed;
        const next = keep
          ? `To look around: export COLIBRI_HOME=${home}, and when finished: colibri stop`
          : "To use your own agents: colibri init";
        show(command, { tasks, audit, home: keep && home }, () =>
          [
            "",
            taskTable(tasks),
            "",
            history,
            "",
            `The event log holds ${audit.events} events, and is ${audit.intact ? "intact" : "broken"}.`,
            next,
          ].join("\n"),
        );
      } finally {
        if (!keep) await remove();
      }
    });
}
