import { type Command, Option } from "commander";
import { localTimezone } from "../../../../ground/config/time.ts";
import { askGit, git } from "../../../../ground/host/git.ts";
import { ColibriError } from "../../../../ground/protocol/errors.ts";
import type { Landing } from "../../../../ground/protocol/methods/operations.ts";
import { plainLines } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { call, keepConnected } from "../../connect.ts";
import { EXIT } from "../../exit-codes.ts";
import { bold, green, print, printJson, red, wantsJson, warn, yellow } from "../../output.ts";
import { warnOnInterrupt } from "../tasks/interrupt.ts";
import { openPullRequest, pushBranch } from "./publishing.ts";

interface Options {
  ready?: boolean;
  since?: string;
  into?: string;
  push?: boolean;
  pr?: boolean;
  remote?: string;
}

/** What `landing.start` takes. */
const MOST_AT_ONCE = 1000;

const succeeded = ({ state }: Landing): boolean => state === "landed" || state === "proposed";

function landingLine(landing: Landing): string {
  const colour = succeeded(landing) ? green : landing.state === "returned" ? yellow : red;
  return `${bold(landing.taskId)} ${colour(landing.state)}  ${plainLines(landing.detail ?? "")}`;
}

/** One repository at a time, since the target is whichever branch is checked out. */
async function readyHere(command: Command, since: string | undefined): Promise<string[]> {
  const checkout = await askGit(".", ["rev-parse", "--show-toplevel"]);
  if (!checkout) throw new ColibriError("INVALID_REPO", "Run `colibri land --ready` inside the repository to land in.");
  const period = { since, timezone: localTimezone(), limit: MOST_AT_ONCE };
  const { ready, earlier } = await call(command, "report.get", period);
  const listed = await git(checkout, ["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/colibri/"]);
  const branches = new Set(listed.split("\n"));
  const ids: string[] = [];
  for (const { id, repo, branch = "" } of ready.map(({ task }) => task)) {
    if (repo !== checkout) continue;
    if (branches.has(branch)) ids.push(id);
    else await warn(`Task ${id} is left out, since its branch was deleted. To land it anyway: colibri land ${id}`);
  }
  const older = earlier?.ready && `Some work finished before this time. See: colibri report --since ${earlier.since}`;
  if (ids.length === 0) {
    throw new ColibriError("NOT_FOUND", `Nothing is ready to land in ${checkout}. ${older || "See: colibri report"}`);
  }
  if (older) await warn(older);
  return ids;
}

async function* landEach(command: Command, ids: string[], options: Options): AsyncGenerator<Landing> {
  const { into, pr, push, ready, remote } = options;
  const daemon = await keepConnected(command);
  if (pr) {
    for (const id of ids) yield openPullRequest(daemon, id, into, remote);
    return;
  }
  const { landings } = await call(command, "landing.start", { ids, into, each: ready });
  warnOnInterrupt(`The landing goes on${push ? ", but will not be pushed" : ""}. For its outcome: colibri report`);
  for (const { id } of landings) yield (await daemon.call("landing.wait", { id })).landing;
}

export function land(command: Command): void {
  command
    .argument("[task...]", "ids, or unique prefixes, in the order in which to land them")
    .option(
      "--ready",
      "land all that `colibri report` shows as ready in this repository and that still has its branch, oldest first",
    )
    .addOption(new Option("--since <time>", "with --ready, as for the report (default: 24h)").implies({ ready: true }))
    .option("--into <branch>", "the target, in place of the branch that is checked out")
    .option("--push", "push the target afterwards")
    .addOption(new Option("--pr", "push each task's branch and open a pull request with gh instead").conflicts("push"))
    .option("--remote <name>", "where to push; the target's own remote by default, or else origin")
    .addHelpText(
      "after",
      examples("land k3f9 7hq2", "land --ready", "land k3f9 --into release --push", "land k3f9 --pr"),
    )
    .action(async (named: string[], options: Options) => {
      if ((named.length === 0) !== !!options.ready) command.error("error: name the tasks to land, or give --ready");
      const ids = options.ready ? await readyHere(command, options.since) : named;
      const landings: Landing[] = [];
      for await (const landing of landEach(command, ids, options)) {
        landings.push(landing);
        if (!wantsJson(command)) print(landingLine(landing));
      }
      if (!landings.every(succeeded)) process.exitCode = EXIT.failed;
      const moved = new Map(landings.filter(succeeded).map(({ repo, target }) => [repo, target]));
      for (const [repo, target] of options.push ? moved : []) {
        const remote = await pushBranch(repo, target, target, options.remote);
        if (!wantsJson(command)) print(plainLines(`Pushed ${target} to ${remote}.`));
      }
      if (wantsJson(command)) printJson({ landings });
    });
}
