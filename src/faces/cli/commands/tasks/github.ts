import { isAbsolute } from "node:path";
import { z } from "zod";
import { loadConfig } from "../../../../ground/config/load.ts";
import { resolvePaths } from "../../../../ground/config/paths.ts";
import { run } from "../../../../ground/host/run.ts";
import { ColibriError } from "../../../../ground/protocol/errors.ts";
import { taskFor } from "../../../../ground/protocol/outside-text.ts";
import type { Intake, Plan } from "../../../../ground/protocol/task.ts";

const MOST_ISSUES = 1000;

const Issues = z.array(z.object({ number: z.number(), title: z.string(), body: z.string(), url: z.string() }));

/** Asks the user's own `gh` for the open issues with a label. Each is keyed by its URL, so this can be repeated. */
export async function planFromGitHub(label: string, settings: Omit<Intake, "title">): Promise<Plan> {
  const repo = settings.repo ?? process.cwd();
  const cwd = isAbsolute(repo) ? repo : loadConfig(resolvePaths().config).repos[repo]?.path;
  if (!cwd) throw new ColibriError("INVALID_REPO", `${repo} is not a name under [repos] in the config.`);
  if (!Bun.which("gh")) throw new ColibriError("NOT_FOUND", "gh, the GitHub CLI, is not on PATH.");
  const query = [`--label=${label}`, "--state=open", `--limit=${MOST_ISSUES}`, "--json=number,title,body,url"];
  const { exitCode, stdout, stderr } = await run(["gh", "issue", "list", ...query], { cwd });
  if (exitCode !== 0) throw new ColibriError("CONFLICT", `gh could not list the issues: ${stderr.trim()}`);
  const issues = Issues.parse(JSON.parse(stdout)).sort((a, b) => a.number - b.number);
  return { tasks: issues.map((issue) => ({ ...settings, repo, ...taskFor(issue) })) };
}
