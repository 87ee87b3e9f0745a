import { type Command, Option } from "commander";
import { formatTime, localTimezone } from "../../../../ground/config/time.ts";
import { ColibriError } from "../../../../ground/protocol/errors.ts";
import type { Job } from "../../../../ground/protocol/methods/schedules.ts";
import type { Params } from "../../../../ground/protocol/methods.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { show } from "../../output.ts";
import { integer, repeated } from "../../parsers.ts";
import { routineParams } from "../gate/routine.ts";
import { type IntakeOptions, intakeOf, withIntakeOptions } from "../tasks/options.ts";
import { taskLine } from "../tasks/render.ts";
import { scheduleDetail, scheduleLine, scheduleTable } from "./render.ts";

type JobOptions = IntakeOptions & { routine?: string; param?: string[] };
type AddOptions = Omit<Params<"schedule.create">, "task" | "routine"> & JobOptions;

async function jobOf(argv: string[], { routine: name, param, ...options }: JobOptions): Promise<Job> {
  if (name === undefined) {
    if (param) throw new ColibriError("INVALID_PARAMS", "--param needs a --routine.");
    return { task: await intakeOf(argv, options) };
  }
  const { repo, priority, timeout, ...others } = options;
  if (argv.length > 0 || Object.keys(others).length > 0) {
    throw new ColibriError("INVALID_PARAMS", "--routine goes only with --param, --repo, --priority and --timeout.");
  }
  const timeoutSeconds = timeout && timeout / 1000;
  return { routine: { name, params: routineParams(param ?? []), repo, priority, timeoutSeconds } };
}

const timezoneOption = (): Option =>
  new Option("--timezone <zone>", "such as Europe/Berlin; this machine's by default");

function add(command: Command): void {
  command
    .description("Add a schedule")
    .option("--name <name>", "what to call it")
    .option("--cron <expression>", 'five fields, such as "0 3 * * mon-fri", or @daily')
    .option("--every <duration>", "the time between runs, such as 90m")
    .option("--at <time>", 'the only run, or the first with --every: "in 2h", "22:30", "tomorrow 9am"')
    .addOption(timezoneOption())
    .addOption(new Option("--missed <policy>", "for a run that is later than --grace").choices(["skip", "catch-up"]))
    .option("--grace <duration>", "how late a run may start (default: 1h)")
    .addOption(
      new Option("--overlap <policy>", "when the last run has not finished").choices([
        "skip",
        "queue",
        "replace",
        "allow",
      ]),
    )
    .option("--routine <name>", "run this routine in place of a task")
    .option("--param <name=value>", "a parameter of the routine (repeatable)", repeated);
  withIntakeOptions(command)
    .addHelpText(
      "after",
      examples(
        'schedule add --name deps --cron "0 3 * * mon" --repo . --title "Update the dependencies"',
        'schedule add --at "tonight 11pm" --repo . --title "Fix the flaky tests"',
        'schedule add --every 6h --repo . --title "Run the slow tests" -- npm run test:slow',
      ),
    )
    .action(async (argv: string[], options: AddOptions) => {
      const { name, cron, every, at, timezone = localTimezone(), missed, grace, overlap, ...job } = options;
      const params = { name, cron, every, at, timezone, missed, grace, overlap, ...(await jobOf(argv, job)) };
      show(command, await call(command, "schedule.create", params), scheduleLine);
    });
}

function preview(command: Command): void {
  command
    .description("Print the next times of a cron expression")
    .argument("<cron>", "five fields in quotes, or a nickname such as @daily")
    .addOption(timezoneOption())
    .option("--after <time>", "start from here, in place of now")
    .option("--count <count>", "how many (default: 5)", integer)
    .addHelpText("after", examples('schedule preview "30 2 * * *" --timezone America/New_York --after 2027-03-13'))
    .action(async (cron: string, { timezone = localTimezone(), after, count }: Params<"schedule.preview">) => {
      show(command, await call(command, "schedule.preview", { cron, timezone, after, count }), ({ times }) => {
        return times.map((time) => `${formatTime(Date.parse(time), timezone.trim())}  ${time}`).join("\n") || "Never.";
      });
    });
}

export function schedule(command: Command): void {
  const named = (verb: string, description: string): Command =>
    command
      .command(verb)
      .description(description)
      .argument("<name>", "the schedule")
      .addHelpText("after", examples(`schedule ${verb} deps`));

  command.addHelpText("after", examples("schedule list", "schedule add --help"));
  add(command.command("add"));
  command
    .command("list")
    .description("List schedules, the next to fire first")
    .addHelpText("after", examples("schedule list"))
    .action(async () => show(command, await call(command, "schedule.list"), scheduleTable));
  named("show", "Show a schedule with its runs and misses")
    .option("--limit <count>", "how many runs and misses (default: 20)", integer)
    .action(async (name: string, { limit }: { limit?: number }) => {
      show(command, await call(command, "schedule.get", { name, limit }), scheduleDetail);
    });
  named("pause", "Stop a schedule from firing").action(async (name: string) => {
    show(command, await call(command, "schedule.pause", { name }), scheduleLine);
  });
  named("resume", "Let a paused schedule fire again, from now on").action(async (name: string) => {
    show(command, await call(command, "schedule.resume", { name }), scheduleLine);
  });
  named("run", "Submit its job now").action(async (name: string) => {
    show(command, await call(command, "schedule.run", { name }), ({ task }) => taskLine(task));
  });
  named("remove", "Remove a schedule; its tasks stay").action(async (name: string) => {
    show(command, await call(command, "schedule.remove", { name }), () => `Removed ${plain(name)}.`);
  });
  preview(command.command("preview"));
}
