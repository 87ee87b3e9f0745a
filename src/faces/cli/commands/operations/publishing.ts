import type { Calls } from "../../../../ground/client/client.ts";
import { askGit, tryGit } from "../../../../ground/host/git.ts";
import { run } from "../../../../ground/host/run.ts";
import { clipEnd } from "../../../../ground/protocol/clip.ts";
import { ColibriError } from "../../../../ground/protocol/errors.ts";
import type { Landing } from "../../../../ground/protocol/methods/work.ts";
import type { TaskDetail } from "../../../../ground/protocol/task.ts";

const TITLE_LENGTH = 250;

/** How the user's own git asks for credentials and reaches a host. Colibri's other git commands do neither. */
function ownSettings(): Record<string, string | undefined> {
  const own = Object.entries(process.env).filter(([name]) => /^GIT_(ASKPASS|SSL_|PROXY_|HTTP_)/.test(name));
  return { ...Object.fromEntries(own), GIT_TERMINAL_PROMPT: process.env.GIT_TERMINAL_PROMPT };
}

/** Pushes one branch, never by force, with the user's own credentials. Gives the remote: `target`'s by default. */
export async function pushBranch(repo: string, branch: string, target: string, named?: string): Promise<string> {
  const remote = named ?? (await askGit(repo, ["config", `branch.${target}.remote`])) ?? "origin";
  const refspec = `refs/heads/${branch}:refs/heads/${branch}`;
  const { exitCode, stderr } = await tryGit(repo, ["push", "--quiet", "--no-follow-tags", "--", remote, refspec], {
    env: ownSettings(),
  });
  if (exitCode !== 0) throw new ColibriError("CONFLICT", `${branch} was not pushed to ${remote}: ${stderr.trim()}`);
  return remote;
}

function bodyOf({ id, revision, result }: TaskDetail): string {
  const check = result === "checked" ? "Its check passed." : "It has no check.";
  return `${revision?.summary ?? ""}\n\nColibri task ${id}. ${check}\n`.trimStart();
}

/** With no `into`, gh picks the repository's default branch. */
export async function openPullRequest(daemon: Calls, id: string, into?: string, remote?: string): Promise<Landing> {
  const { task } = await daemon.call("task.get", { id });
  const { repo = "", branch = "" } = task;
  if (!Bun.which("gh")) throw new ColibriError("NOT_FOUND", "--pr needs GitHub's gh, which is not on PATH.");
  const target = into ?? ((await askGit(repo, ["branch", "--show-current"])) || "HEAD");
  await pushBranch(repo, branch, target, remote);
  const title = clipEnd(task.title.replace(/\s+/g, " "), TITLE_LENGTH);
  const base = into === undefined ? [] : [`--base=${into}`];
  const { exitCode, stdout, stderr } = await run(
    ["gh", "pr", "create", `--head=${branch}`, ...base, `--title=${title}`, "--body-file=-"],
    { cwd: repo, stdin: Buffer.from(bodyOf(task)) },
  );
  // When the branch has a pull request already, the push has updated it, and gh names it in its complaint.
  const said = exitCode === 0 ? stdout : stderr.includes("already exists") ? stderr : "";
  const url = said.match(/https?:\/\/\S+/g)?.at(-1);
  if (!url) throw new ColibriError("CONFLICT", `${branch} was pushed, but gh opened no pull request: ${stderr.trim()}`);
  return (await daemon.call("landing.propose", { id: task.id, into: into ?? "the default branch", url })).landing;
}
