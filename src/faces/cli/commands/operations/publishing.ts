import { pushCommit, remoteOf } from "../../../../ground/host/pushing.ts";
import { ColibriError } from "../../../../ground/protocol/errors.ts";

/** How the user's own git asks for credentials and reaches a host. Colibri's other git commands do neither. */
function ownSettings(): Record<string, string | undefined> {
  const own = Object.entries(process.env).filter(([name]) => /^GIT_(ASKPASS|SSL_|PROXY_|HTTP_)/.test(name));
  return { ...Object.fromEntries(own), GIT_TERMINAL_PROMPT: process.env.GIT_TERMINAL_PROMPT };
}

/** Pushes one branch, never by force, with the user's own credentials. Gives the remote: the branch's own by default. */
export async function pushBranch(repo: string, branch: string, named?: string): Promise<string> {
  const remote = named ?? (await remoteOf(repo, branch));
  const push = { remote, commit: `refs/heads/${branch}`, branch, flags: ["--quiet"] };
  const { exitCode, stderr } = await pushCommit(repo, push, { env: ownSettings() });
  if (exitCode !== 0) throw new ColibriError("CONFLICT", `${branch} was not pushed to ${remote}: ${stderr.trim()}`);
  return remote;
}
