import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Command } from "commander";
import { ColibriError } from "../../../../ground/protocol/errors.ts";
import type { Intake, NewTask } from "../../../../ground/protocol/task.ts";
import { warn } from "../../output.ts";
import { dollars, duration, integer, priority, repeated, repository, textOrStdin } from "../../parsers.ts";

export interface TaskOptions {
  title?: string;
  description?: string;
  capability?: string[];
  key?: string;
  priority?: number;
  dependsOn?: string[];
}

export interface IntakeOptions
  extends TaskOptions,
    Pick<
      Intake,
      "agent" | "repo" | "base" | "target" | "fromStaging" | "verify" | "require" | "reviewer" | "maxAttempts"
    > {
  candidates?: string[];
  bestOf?: number;
  budget?: number;
  budgetTokens?: number;
  timeout?: number;
}

export function withTaskOptions(command: Command): Command {
  return command
    .option("-t, --title <text>", "what is to be done, in a line")
    .option("-d, --description <text>", "the details, or - to read them from standard input")
    .option(
      "--capability <name>",
      "a label, such as freebsd, that its agent or worker must have (repeatable)",
      repeated,
    )
    .option("--priority <number>", "higher goes first", priority);
}

/** The options that tie one task to others, and so make no sense for one that recurs. */
export function withPlacementOptions(command: Command): Command {
  return command
    .option("--key <text>", "avoid duplicates: if a task has this key, return that task")
    .option("--depends-on <id>", "wait until this task is done (repeatable)", repeated);
}

export function withIntakeOptions(command: Command): Command {
  return withTaskOptions(command)
    .argument("[command...]", "after --, a program and its arguments to run in place of an agent")
    .option(
      "--repo <path>",
      "the checkout or configured repository to work on; a scratch directory otherwise",
      repository,
    )
    .option("--base <revision>", "the commit to start from, in place of HEAD")
    .option("--target <branch>", "the branch to land on, in place of the one that is checked out")
    .option("--from-staging", "start on top of all the work that is ready for the target")
    .option("--verify <shell>", "a check that must exit 0; a failure goes back to the agent")
    .option("--require <grade>", "with proven, the work must include a test that fails without it")
    .option("--reviewer <agent>", "the agent that reviews the work, in place of the repository's, or none")
    .option("--agent <name>", "use this agent, in place of routing by capability")
    .option("--candidates <agents>", "agents that each try it, as in a,b,c; the best is chosen", (names) =>
      names.split(",").map((name) => name.trim()),
    )
    .option("--best-of <count>", "how many tries to choose among", integer)
    .option("--budget <usd>", "the most that it may cost", dollars)
    .option("--budget-tokens <count>", "the most tokens that it may use", integer)
    .option("--max-attempts <count>", "how often it is tried", integer)
    .option("--timeout <duration>", "the deadline of each attempt", duration);
}

export async function newTaskOf({
  title,
  description,
  capability,
  key,
  priority,
  dependsOn,
}: TaskOptions): Promise<NewTask> {
  if (title === undefined) throw new ColibriError("INVALID_PARAMS", "A task needs a --title.");
  const details = description && (await textOrStdin(description));
  return { title, description: details, capabilities: capability, key, priority, dependsOn };
}

/** The options that can apply to many tasks at once. */
export function settingsOf(options: IntakeOptions): Omit<Intake, "title"> {
  const { capability, priority, agent, repo, base, verify, maxAttempts, budget, budgetTokens, timeout } = options;
  const settings = { capabilities: capability, priority, agent, repo, base, verify, maxAttempts, budgetTokens };
  return {
    ...settings,
    candidates: options.candidates,
    bestOf: options.bestOf,
    require: options.require,
    reviewer: options.reviewer,
    target: options.target,
    fromStaging: options.fromStaging,
    budgetUsd: budget,
    timeoutSeconds: timeout && timeout / 1000,
  };
}

const isInCheckout = (directory: string): boolean =>
  existsSync(join(directory, ".git")) || (directory !== "/" && isInCheckout(dirname(directory)));

export async function intakeOf(argv: string[], options: IntakeOptions): Promise<Intake> {
  if (options.repo === undefined && options.title !== undefined && isInCheckout(process.cwd())) {
    await warn("The task gets an empty directory. To have it work on this checkout, add: --repo .");
  }
  return { ...settingsOf(options), ...(await newTaskOf(options)), command: argv.length > 0 ? argv : undefined };
}
