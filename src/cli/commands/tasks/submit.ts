import type { Command } from "commander";
import type { Intake, NewTask } from "../../../protocol/task.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { print, show, wantsJson, warn } from "../../output.ts";
import { dollars, duration, integer, repeated, repository, textOrStdin } from "../../parsers.ts";
import { taskLine } from "./render.ts";

interface TaskOptions {
  title: string;
  description?: string;
  capability?: string[];
  key?: string;
  priority?: number;
  dependsOn?: string[];
}

interface IntakeOptions extends TaskOptions, Pick<Intake, "agent" | "repo" | "base" | "verify" | "maxAttempts"> {
  budget?: number;
  budgetTokens?: number;
  timeout?: number;
  follow?: boolean;
}

function withTaskOptions(command: Command): Command {
  return command
    .requiredOption("-t, --title <text>", "what is to be done, in a line")
    .option("-d, --description <text>", "the details, or - to read them from standard input")
    .option("--capability <name>", "something that whoever takes it must have (repeatable)", repeated)
    .option("--key <text>", "submitting the same key again gives the first task")
    .option("--priority <number>", "higher goes first", integer)
    .option("--depends-on <id>", "wait until this task is done (repeatable)", repeated);
}

async function newTask({ title, description, capability, key, priority, dependsOn }: TaskOptions): Promise<NewTask> {
  return {
    title,
    description: description && (await textOrStdin(description)),
    capabilities: capability,
    key,
    priority,
    dependsOn,
  };
}

export function createTask(command: Command): void {
  withTaskOptions(command)
    .addHelpText("after", examples('create-task --title "Rotate the staging keys" --capability ops'))
    .action(async (options: TaskOptions) => {
      show(command, await call(command, "task.create", await newTask(options)), ({ task }) => taskLine(task));
    });
}

export function intakeTask(command: Command): void {
  withTaskOptions(command)
    .argument("[command...]", "after --, a program and its arguments to run in place of an agent")
    .option(
      "--repo <path>",
      "the checkout or configured repository to work on; a scratch directory otherwise",
      repository,
    )
    .option("--base <revision>", "the commit to start from, in place of HEAD")
    .option("--verify <shell>", "a check that must exit 0; a failure goes back to the agent")
    .option("--agent <name>", "use this agent, in place of routing by capability")
    .option("--budget <usd>", "the most that it may cost", dollars)
    .option("--budget-tokens <count>", "the most tokens that it may use", integer)
    .option("--max-attempts <count>", "how often it is tried", integer)
    .option("--timeout <duration>", "the deadline of each attempt", duration)
    .option("-f, --follow", "show its progress until it has finished; Ctrl-C leaves it running")
    .addHelpText(
      "after",
      examples(
        'intake-task --title "Fix the failing test" --repo . --verify "npm test" --follow',
        'intake-task --title "review current project" --capability freebsd',
        'intake-task --title "Format" --repo . -- npm run format',
      ),
    )
    .action(async (argv: string[], options: IntakeOptions) => {
      const { agent, repo, base, verify, maxAttempts, budget, budgetTokens, timeout } = options;
      const result = await call(command, "task.intake", {
        ...(await newTask(options)),
        agent,
        repo,
        base,
        verify,
        maxAttempts,
        budgetUsd: budget,
        budgetTokens,
        timeoutSeconds: timeout && timeout / 1000,
        command: argv.length > 0 ? argv : undefined,
      });
      for (const warning of result.warnings ?? []) await warn(warning);
      if (!options.follow) return show(command, result, ({ task }) => taskLine(task));
      if (!wantsJson(command)) print(`Task ${result.task.id}`);
      await (await import("./follow.ts")).followTask(command, result.task.id);
    });
}
