import { existsSync, lstatSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Command, Option } from "commander";
import { stringify } from "yaml";
import type { Calls } from "../../../../ground/client/client.ts";
import { shellWord } from "../../../../ground/host/shell-quoting.ts";
import type { DraftedPlan } from "../../../../ground/protocol/drafted-plan.ts";
import { ColibriError, messageOf } from "../../../../ground/protocol/errors.ts";
import { plain, plainLines } from "../../../../ground/protocol/plain-text.ts";
import type { TaskDetail } from "../../../../ground/protocol/task.ts";
import { closingOf, formatCost } from "../../../../ground/protocol/wording.ts";
import { examples } from "../../command.ts";
import { keepConnected } from "../../connect.ts";
import { EXIT } from "../../exit-codes.ts";
import { fields, table } from "../../layout.ts";
import { print, show, wantsJson, warn } from "../../output.ts";
import { dollars, duration, integer, repository, textOrStdin } from "../../parsers.ts";
import { warnOnInterrupt } from "./interrupt.ts";
import { taskLine } from "./render.ts";
import { printTranscript } from "./transcript.ts";
import { untilFinished } from "./wait.ts";

interface Options {
  repo?: string;
  agent?: string;
  verify?: string;
  budget?: number;
  budgetTokens?: number;
  timeout?: number;
  output?: string;
  task?: string;
}

const FOR_A_NEW_PLAN = ["repo", "agent", "verify", "budget", "budgetTokens", "timeout"];

function fileText({ id, repo = "", directory = "" }: TaskDetail, { tasks }: DraftedPlan): string {
  const written = tasks.map(({ name, title, description, dependsOn, verify, files }) => ({
    ...{ name, title, description, depends_on: dependsOn, verify, files },
  }));
  const heading = `# An agent wrote this in task ${id}. Read it, with each check, before: colibri intake-task --file FILE`;
  return `${heading}\n${stringify({ defaults: { repo: join(repo, directory) }, tasks: written }, { lineWidth: 0 })}`;
}

const isTaken = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

/** The user may have edited an earlier plan, so no file is ever written over. */
function freeName(): string {
  for (let count = 1; ; count++) {
    const name = count === 1 ? "plan.yaml" : `plan-${count}.yaml`;
    if (!isTaken(name)) return name;
  }
}

/** Before any money is spent. */
function requireFree(output: string | undefined): void {
  if (output === undefined || output === "-") return;
  if (isTaken(output)) throw new ColibriError("CONFLICT", `${output} exists already. Remove it, or name another file.`);
  if (!existsSync(dirname(output))) throw new ColibriError("NOT_FOUND", `There is no directory ${dirname(output)}.`);
}

/** Gives the task that plans, which is new, or is an earlier one that has been told `text`. */
async function planningTask(daemon: Calls, text: string | undefined, options: Options): Promise<string> {
  if (options.task !== undefined) {
    const { id, plans } = (await daemon.call("task.get", { id: options.task })).task;
    if (!plans) throw new ColibriError("CONFLICT", `Task ${id} was not started by \`colibri plan\`.`);
    if (text !== undefined) await daemon.call("task.reply", { id, text });
    return id;
  }
  if (text === undefined) throw new ColibriError("INVALID_PARAMS", "Give a goal, or --task for an earlier plan.");
  const { repo = repository("."), agent, verify, budget, budgetTokens, timeout } = options;
  const limits = { budgetUsd: budget, budgetTokens, timeoutSeconds: timeout && timeout / 1000 };
  const { task, warnings = [] } = await daemon.call("plan.draft", { goal: text, repo, agent, verify, ...limits });
  for (const warning of warnings) await warn(warning);
  return task.id;
}

function outcomeOf(task: TaskDetail, { tasks }: DraftedPlan, file: string): string {
  const rows = tasks.map(({ name, dependsOn = [], files, title }) =>
    [name, dependsOn.join(", "), String(files.length), title].map(plain),
  );
  return `\n${table(["NAME", "AFTER", "FILES", "TITLE"], rows)}\n\n${fields([
    ["Summary", plainLines(closingOf(task)?.summary ?? "")],
    ["Cost", formatCost(task.costUsd)],
    ["Plan", `${plain(file)}. Nothing in it has been started.`],
    ["To change it", `edit the file, or: colibri plan --task ${task.id} "..."`],
    ["To start it", `colibri intake-task --file ${plain(shellWord(file))}`],
  ])}`;
}

async function makePlan(command: Command, goal: string | undefined, options: Options): Promise<void> {
  const { output } = options;
  requireFree(output);
  const daemon = await keepConnected(command);
  const id = await planningTask(daemon, goal === undefined ? goal : await textOrStdin(goal), options);
  warnOnInterrupt(`The planning goes on. For its plan: colibri plan --task ${id}. To stop it: colibri cancel ${id}`);
  const isQuiet = wantsJson(command) || output === "-" || options.task !== undefined;
  if (!isQuiet) print(`Task ${id}`);
  await (isQuiet ? untilFinished(daemon, id) : printTranscript(daemon, id, { follow: true, format: "text" }));

  const { task } = await daemon.call("task.get", { id });
  const { plan } = task;
  // A plan from before the last reply does not answer it.
  if (!plan || (goal !== undefined && (task.status !== "done" || closingOf(task)?.outcome === "blocked"))) {
    process.exitCode = EXIT.failed;
    const said = task.status === "done" ? plainLines(closingOf(task)?.summary ?? "") : "";
    const next = `No plan was written. To go on: colibri plan --task ${id} "..."`;
    const told = [taskLine(task), said, next].filter(Boolean).join("\n");
    return output === "-" ? warn(Bun.stripANSI(told)) : show(command, { task }, () => told);
  }
  for (const warning of plan.warnings) await warn(warning);
  if (output === "-") return show(command, { task }, () => fileText(task, plan).trimEnd());
  const file = output ?? freeName();
  try {
    writeFileSync(file, fileText(task, plan), { flag: "wx" });
  } catch (error) {
    throw new ColibriError("CONFLICT", `${messageOf(error)}. The plan is kept: colibri plan --task ${id} -o FILE`);
  }
  show(command, { task, file }, () => outcomeOf(task, plan, file));
}

export function plan(command: Command): void {
  command
    .argument("[goal]", "what is to be achieved, or - to read it from standard input; with --task, what to change")
    .option("--repo <path>", "the checkout or configured repository to plan for; this one by default", repository)
    .option(
      "-o, --output <file>",
      "where to write the plan, or - to print it; plan.yaml or the next free name by default",
    )
    .option("--agent <name>", "the agent that plans")
    .option("--verify <shell>", "a check that every task must pass, in place of the repository's")
    .option("--budget <usd>", "the most that the planning may cost", dollars)
    .option("--budget-tokens <count>", "the most tokens that it may use", integer)
    .option("--timeout <duration>", "its deadline", duration)
    .addOption(new Option("--task <id>", "write the plan of this earlier task").conflicts(FOR_A_NEW_PLAN))
    .addHelpText(
      "after",
      examples(
        'plan "Add invoices, with a page that lists them" --repo .',
        'plan --task k3f9 "Split the second task"',
        "plan - -o invoices.yaml < goal.md",
      ),
    )
    .action((goal: string | undefined, options: Options) => makePlan(command, goal, options));
}
