import { existsSync, realpathSync } from "node:fs";
import type { Config } from "./schema.ts";
import type { Repo } from "./sections/repos.ts";

const byRealPath = new WeakMap<Config, Map<string, Repo & { name: string }>>();

/** The `[repos.NAME]` section for a checkout, however the operator spelled its path. */
export function repoConfig(config: Config, path: string | undefined): (Repo & { name: string }) | undefined {
  if (path === undefined) return undefined;
  let repos = byRealPath.get(config);
  if (!repos) {
    const sections = Object.entries(config.repos);
    const present = sections.filter(([, repo]) => existsSync(repo.path));
    repos = new Map(present.map(([name, repo]) => [realpathSync(repo.path), { ...repo, name }]));
    // A checkout that is missing now may be cloned later.
    if (present.length === sections.length) byRealPath.set(config, repos);
  }
  return repos.get(path);
}
