import { type Command, Option } from "commander";
import { ColibriError } from "../../../../ground/protocol/errors.ts";
import type { Plan } from "../../../../ground/protocol/task.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { print, show, wantsJson, warn } from "../../output.ts";
import { type IntakeOptions, intakeOf, settingsOf, withIntakeOptions, withPlacementOptions } from "./options.ts";
import { taskLine, taskTable } from "./render.ts";

interface Options extends IntakeOptions {
  follow?: boolean;
  file?: string;
  fromGithub?: string;
  again?: boolean;
}

const ONE_TASK_ONLY = ["title", "description", "key", "dependsOn"];

async function submitOne(command: Command, argv: string[], options: Options): Promise<void> {
  const result = await call(command, "task.intake", await intakeOf(argv, options));
  for (const warning of result.warnings ?? []) await warn(warning);
  if (!options.follow) return show(command, result, ({ task }) => taskLine(task));
  if (!wantsJson(command)) print(`Task ${result.task.id}`);
  await (await import("./follow.ts")).followTask(command, result.task.id);
}

async function submitMany(command: Command, plan: Plan, follow: boolean | undefined): Promise<void> {
  const result =
    plan.tasks.length > 0 ? await call(command, "task.plan", plan) : { tasks: [], repeats: 0, warnings: [] };
  for (const warning of result.warnings) await warn(warning);
  if (!follow)
    return show(command, result, ({ tasks }) => (tasks.length > 0 ? taskTable(tasks) : "There is nothing to submit."));
  await (await import("./wait.ts")).waitForTasks(
    command,
    result.tasks.map(({ id }) => id),
  );
}

export function intakeTask(command: Command): void {
  withPlacementOptions(withIntakeOptions(command))
    .option("-f, --follow", "show its progress until it has finished; Ctrl-C leaves it running")
    .addOption(
      new Option(
        "--file <list>",
        "submit the tasks of a YAML or JSON plan, a Markdown checklist, CSV or JSON lines",
      ).conflicts(ONE_TASK_ONLY),
    )
    .option("--again", "with a checklist or a table, also submit the tasks that were submitted before")
    .addOption(
      new Option("--from-github <label>", "submit each open issue with this label, once").conflicts([
        ...ONE_TASK_ONLY,
        "file",
      ]),
    )
    .addHelpText(
      "after",
      examples(
        'intake-task --title "Fix the failing test" --repo . --verify "npm test" --follow',
        'intake-task --title "review current project" --capability freebsd',
        'intake-task --title "Format" --repo . -- npm run format',
        "intake-task --file plan.yaml",
        'intake-task --file TODO.md --repo . --verify "npm test"',
        "intake-task --from-github agent-ready --repo . --budget 2",
      ),
    )
    .action(async (argv: string[], options: Options) => {
      const { file, fromGithub, follow, again } = options;
      if (file === undefined && fromGithub === undefined) return submitOne(command, argv, options);
      if (argv.length > 0) throw new ColibriError("INVALID_PARAMS", "A command goes with a single task.");
      const plan =
        file === undefined
          ? await (await import("./github.ts")).planFromGitHub(fromGithub ?? "", settingsOf(options))
          : await (await import("./plan-file.ts")).readPlanFile(file, settingsOf(options));
      await submitMany(command, again ? { tasks: plan.tasks } : plan, follow);
    });
}
