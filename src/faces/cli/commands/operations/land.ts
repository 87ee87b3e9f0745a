import { type Command, Option } from "commander";
import type { Link } from "../../../../ground/client/link.ts";
import { localTimezone } from "../../../../ground/config/time.ts";
import { askGit } from "../../../../ground/host/git.ts";
import { asPlanned } from "../../../../ground/protocol/as-planned.ts";
import { ColibriError } from "../../../../ground/protocol/errors.ts";
import type { Landing, LandingPlan, Taken } from "../../../../ground/protocol/methods/work.ts";
import { plain, plainLines } from "../../../../ground/protocol/plain-text.ts";
import { counted, formatChanges } from "../../../../ground/protocol/wording.ts";
import { examples } from "../../command.ts";
import { call, keepConnected } from "../../connect.ts";
import { EXIT } from "../../exit-codes.ts";
import { bold, dim, green, onTerminal, print, printJson, red, wantsJson, warn, yellow } from "../../output.ts";
import { warnOnInterrupt } from "../tasks/interrupt.ts";
import { pushBranch } from "./publishing.ts";

interface Options {
  ready?: boolean;
  since?: string;
  into?: string;
  push?: boolean;
  pr?: boolean;
  draft?: boolean;
  remote?: string;
  message?: string;
  dryRun?: boolean;
  yes?: boolean;
}

const LOOK_MS = 1000;

const succeeded = ({ state }: Landing): boolean => state === "landed" || state === "proposed";

function landingLine(landing: Landing): string {
  const colour = succeeded(landing) ? green : landing.state === "returned" ? yellow : red;
  return `${bold(landing.taskId)} ${colour(landing.state)}  ${plainLines(landing.detail ?? "")}`;
}

async function planOf(command: Command, ids: string[], { ready, since, into, pr }: Options): Promise<LandingPlan> {
  if (!ready) return call(command, "landing.plan", { ids, into, pr });
  const repo = await askGit(".", ["rev-parse", "--show-toplevel"]);
  if (!repo) throw new ColibriError("INVALID_REPO", "Run `colibri land --ready` inside the repository to land in.");
  return call(command, "landing.plan", { repo, since, timezone: localTimezone(), into, pr });
}

function takenLines({ id, title, revision, changes, includedBy, accepts }: Taken): string[] {
  const notes = [includedBy && `Task ${includedBy} builds on it.`, ...accepts.map(({ detail }) => detail)];
  return [
    `  ${bold(id)}  ${plain(title)}  ${dim(`revision ${revision} · ${formatChanges(changes)}`)}`,
    ...notes.flatMap((text) => (text ? `            ${yellow(plain(text))}` : [])),
  ];
}

function planText({ takes }: LandingPlan, { pr }: Options): string {
  const byTarget = Map.groupBy(takes, ({ repo, target }) => plain(`${target} in ${repo}`));
  return [...byTarget]
    .flatMap(([where, taken]) => [`To ${pr ? "propose for" : "land on"} ${where}:`, ...taken.flatMap(takenLines)])
    .join("\n");
}

/** Shows the plan, and throws unless there is something to land. */
async function review(command: Command, plan: LandingPlan, options: Options): Promise<void> {
  const { ready } = options;
  const [first] = plan.leftOut;
  if (first && !ready) {
    const undo =
      first.why.reason === "rejected" || first.why.reason === "check_failed"
        ? ` To land it all the same, first: colibri accept ${first.id}`
        : "";
    throw new ColibriError("CONFLICT", `Task ${first.id} cannot be landed. ${first.why.detail}${undo}`);
  }
  for (const { id, why } of plan.leftOut) await warn(`Task ${id} is left out. ${why.detail}`);
  if (plan.takes.length === 0)
    throw new ColibriError("NOT_FOUND", "Nothing is ready to land here. See: colibri report");
  if (!wantsJson(command)) print(planText(plan, options));
}

/** A person is asked before anything lands that they did not name. A script is not. */
async function confirmed(command: Command, { takes }: LandingPlan, { ready, yes, pr }: Options): Promise<boolean> {
  const unnamed = ready || takes.some(({ includedBy }) => includedBy);
  if (yes || !unnamed || !onTerminal || wantsJson(command) || !(await import("node:tty")).isatty(0)) return true;
  return confirm(`${pr ? "Propose" : "Land"} ${counted(takes.length, "task")}?`);
}

/** Waits for a landing to end. If its check cannot start, it says why, once. */
async function outcomeOf(daemon: Link, { id, taskId }: Landing): Promise<Landing> {
  const sayIfHeld = async (): Promise<void> => {
    const { notReady } = (await daemon.call("task.get", { id: taskId })).task;
    if (!notReady?.heldBy) return;
    clearInterval(looking);
    await warn(`Task ${taskId} waits. ${notReady.detail}`);
  };
  // The wait itself reports a daemon that has gone.
  const looking = setInterval(() => sayIfHeld().catch(() => {}), LOOK_MS);
  return (await daemon.call("landing.wait", { id }).finally(() => clearInterval(looking))).landing;
}

async function* landEach(command: Command, { takes }: LandingPlan, options: Options): AsyncGenerator<Landing> {
  const { into, pr, draft, push, ready, remote, message } = options;
  const daemon = await keepConnected(command);
  const chosen = { ...asPlanned(takes), into, each: ready, message };
  if (pr) return yield* (await call(command, "pull.open", { ...chosen, remote, draft })).landings;
  const { landings } = await call(command, "landing.start", chosen);
  warnOnInterrupt(`The landing goes on${push ? ", but will not be pushed" : ""}. For its outcome: colibri report`);
  let waiting = true;
  void (await daemon.connected()).closed.then(() =>
    waiting ? warn("The daemon has stopped. The landing goes on once it is back: colibri start") : undefined,
  );
  for (const landing of landings) yield await outcomeOf(daemon, landing);
  waiting = false;
}

export function land(command: Command): void {
  command
    .argument("[task...]", "ids, or unique prefixes, in the order in which to land them")
    .option("--ready", "land all that is ready in this repository, oldest first")
    .addOption(
      new Option("--since <time>", "with --ready, only work that was handed in since then").implies({ ready: true }),
    )
    .option("--into <branch>", "land on this branch, in place of each task's target")
    .option("-m, --message <text>", "the commit message, for one task")
    .option("-n, --dry-run", "only list what would land")
    .option("-y, --yes", "on a terminal, do not ask before landing tasks that were not named")
    .option("--push", "push the target afterwards")
    .addOption(new Option("--pr", "open or update a pull request for each task instead").conflicts("push"))
    .addOption(new Option("--draft", "with --pr, open them as drafts").implies({ pr: true }).conflicts("push"))
    .option("--remote <name>", "where to push; the target's own remote by default, or else origin")
    .addHelpText(
      "after",
      examples("land k3f9 7hq2", "land --ready", "land k3f9 --into release --push", "land k3f9 --pr"),
    )
    .action(async (named: string[], options: Options) => {
      if ((named.length === 0) !== !!options.ready) command.error("error: name the tasks to land, or give --ready");
      const plan = await planOf(command, named, options);
      await review(command, plan, options);
      if (options.dryRun) return wantsJson(command) ? printJson(plan) : undefined;
      if (!(await confirmed(command, plan, options))) throw new ColibriError("CONFLICT", "Nothing was landed.");
      const landings: Landing[] = [];
      for await (const landing of landEach(command, plan, options)) {
        landings.push(landing);
        if (!wantsJson(command)) print(landingLine(landing));
      }
      if (!landings.every(succeeded)) process.exitCode = EXIT.failed;
      const moved = new Map(landings.filter(succeeded).map(({ repo, target }) => [repo, target]));
      for (const [repo, target] of options.push ? moved : []) {
        const remote = await pushBranch(repo, target, options.remote);
        if (!wantsJson(command)) print(plainLines(`Pushed ${target} to ${remote}.`));
      }
      if (wantsJson(command)) printJson({ landings });
    });
}
