import { repoConfig } from "../../../../ground/config/repo-config.ts";
import type { Config } from "../../../../ground/config/schema.ts";
import { askGit } from "../../../../ground/host/git.ts";
import { Committed } from "../../../../ground/project/committed.ts";
import type { Runnable } from "../../../../ground/project/project.ts";
import { readProject } from "../../../../ground/project/readers.ts";
import type { SystemCheck } from "../../../../ground/protocol/methods/system.ts";

/** Where the harnesses look for context, at any depth. */
const CONTEXT = ["CLAUDE*.md", "AGENTS*.md", ".mcp.json", ".claude/**", ".codex/**", ".pi/**", ".agents/**"];
const MOST_NAMED = 10;

function wordingOf({ kind, name, source, definition, files }: Runnable): string {
  const paths = [...files.keys()];
  const { command, args, url, prompt } = definition;
  const runs = [command ?? url ?? prompt, args].flat().filter(Boolean).join(" ");
  const covered = paths.length > 0 ? `\n  Read first: ${paths.slice(0, MOST_NAMED).join(", ")}` : "";
  return `The ${kind} ${name} in ${source} is not trusted. It runs: ${runs}${covered}`;
}

async function uncommitted(checkout: string, copied: string[]): Promise<string[]> {
  const specs = [...CONTEXT.map((glob) => `:(glob)**/${glob}`), ":(glob,exclude)**/node_modules/**"];
  const listed = await askGit(checkout, ["ls-files", "-z", "--others", "--modified", "--", ...specs]);
  const paths = (listed ?? "").split("\0").filter((path) => path && !copied.includes(path));
  if (paths.length === 0) return [];
  const named = paths.slice(0, MOST_NAMED).join(", ") + (paths.length > MOST_NAMED ? " and more" : "");
  return [`Not committed, so agents lack them: ${named}. Commit them, or name an instruction file in \`copy\`.`];
}

/** What the repository holds for the configured harnesses that their agents will not get, and why. None of it fails a task. */
export async function checkContext(config: Config, checkout: string, directory?: string): Promise<SystemCheck[]> {
  const repo = repoConfig(config, checkout, directory ?? "");
  const harnesses = new Set(Object.values(config.agents).map(({ harness }) => harness));
  const tree = await Committed.at(checkout, "HEAD");
  const projects = await Promise.all([...harnesses].map((name) => readProject(name, tree, directory)));
  const runnables = projects.flatMap((project) => project.runnables);
  const untrusted = runnables.filter(({ digest }) => !repo?.trust.includes(digest));
  const digests = JSON.stringify([...new Set(runnables.map(({ digest }) => digest))]);
  const lines = [
    ...projects.flatMap(({ leftOut }) => leftOut).map(({ what, why }) => `Left out: ${what}. ${why}`),
    ...(await uncommitted(checkout, repo?.copy ?? [])),
    ...untrusted.map(wordingOf),
    ...(untrusted.length > 0
      ? [`To let them run in the sandbox, put under [repos.${repo?.name ?? "NAME"}]: trust = ${digests}`]
      : []),
  ];
  return lines.length > 0 ? [{ name: "context", ok: true, detail: lines.join("\n") }] : [];
}
