import { isAbsolute } from "node:path";
import { type Command, Option } from "commander";
import { askGit } from "../../../../ground/host/git.ts";
import { ColibriError } from "../../../../ground/protocol/errors.ts";
import { repository } from "../../parsers.ts";

export interface ScopeOptions {
  scope?: string;
  repo?: string;
}

export function withScope(command: Command, fallback: string): Command {
  return command
    .option("--scope <name>", `global, agent:NAME or any name (default: ${fallback})`)
    .addOption(
      new Option("--repo <repo>", "the scope of a checkout or a configured repository")
        .argParser(repository)
        .conflicts("scope"),
    );
}

export async function scopeOf({ scope, repo }: ScopeOptions): Promise<string | undefined> {
  if (repo === undefined) return scope;
  const top = isAbsolute(repo) ? await askGit(repo, ["rev-parse", "--show-toplevel"]) : repo;
  if (!top) throw new ColibriError("INVALID_REPO", `${repo} is not a git checkout.`);
  return `repo:${top}`;
}
