import { repoConfig } from "../../ground/config/repo-config.ts";
import { run } from "../../ground/host/run.ts";
import { stripSecrets } from "../../ground/host/secrets.ts";
import type { Caller } from "../../ground/protocol/caller.ts";
import { clipEnd, clipStart } from "../../ground/protocol/clip.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { ParsedParams, Result } from "../../ground/protocol/methods.ts";
import { taskOfCaller } from "../tasks/attempt-row.ts";
import { laneOf, requestOf, type TaskRow, workOf } from "../tasks/row.ts";
import type { Tasks } from "../tasks/tasks.ts";

const TEXT_LENGTH = 40_000;
const MOST_BYTES = 32 * 1024 * 1024;
const DEADLINE_MS = 60_000;
const COMMENT_FIELDS = "{path, line, body, by: .user.login}";

export const mayReadForge = ({ config }: Tasks, task: TaskRow): boolean =>
  repoConfig(config.current, laneOf(task).repo, requestOf(task).directory)?.read_forge === true;

/** The agent chooses a number and no other word, so it can only read, and only from its own repository. */
function questionFor({ what, number }: ParsedParams<"forge.read">, branch = ""): string[] {
  if (number === undefined && (what !== "pull_request" || branch === "")) {
    throw new ColibriError("INVALID_PARAMS", `number: needed for ${what}.`);
  }
  switch (what) {
    case "issue":
      return ["issue", "view", String(number), "--json=title,state,body,labels,comments"];
    case "pull_request":
      return ["pr", "view", String(number ?? branch), "--json=title,state,body,comments,reviews,statusCheckRollup"];
    case "review_comments":
      return ["api", `repos/{owner}/{repo}/pulls/${number}/comments`, "--paginate", `--jq=.[] | ${COMMENT_FIELDS}`];
    case "ci_log":
      return ["run", "view", String(number), "--log-failed"];
  }
}

async function askGh(question: string[], cwd: string | undefined): Promise<string> {
  // Unlike its other commands, `gh api` takes only the names from the checkout, and would ask github.com about them.
  const url = question[0] === "api" && (await askGh(["repo", "view", "--json=url", "--jq=.url"], cwd));
  const argv = ["gh", ...question, ...(url ? [`--hostname=${new URL(url).host}`] : [])];
  const { exitCode, stdout, stderr } = await run(argv, { cwd, timeoutMs: DEADLINE_MS, maxBytes: MOST_BYTES });
  if (exitCode !== 0) throw new ColibriError("CONFLICT", `gh failed: ${stripSecrets(clipEnd(stderr.trim(), 1000))}`);
  return stdout;
}

/** Asks the operator's own `gh`, outside the sandbox, so that the agent never holds the token. */
export async function readForge(
  tasks: Tasks,
  params: ParsedParams<"forge.read">,
  caller: Caller,
): Promise<Result<"forge.read">> {
  const task = taskOfCaller(tasks.ledger, caller);
  if (!mayReadForge(tasks, task)) throw new ColibriError("FORBIDDEN", "Its repository does not have `read_forge` set.");
  if (!Bun.which("gh")) throw new ColibriError("NOT_FOUND", "gh, the GitHub CLI, is not on the daemon's PATH.");
  const stdout = await askGh(questionFor(params, workOf(task).branch), laneOf(task).repo);
  // A log says what went wrong at its end.
  const clip = params.what === "ci_log" ? clipStart : clipEnd;
  return { text: clip(stripSecrets(clip(stdout, 2 * TEXT_LENGTH)), TEXT_LENGTH) };
}
