import { repoConfig } from "../../../ground/config/repo-config.ts";
import { type ForgeConfig, Forge as ForgeSection } from "../../../ground/config/sections/forge.ts";
import { askGit } from "../../../ground/host/git.ts";
import type { Ground } from "../../../ground/ledger/subject.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import { Api } from "./api.ts";
import type { Forge } from "./forge.ts";
import { gitea, withToken } from "./gitea.ts";
import { github, throughGh } from "./github.ts";
import type { ForgeProject } from "./rest.ts";

const GITHUB_PAGE = 100;
const UNCONFIGURED = ForgeSection.parse({});

/** A rate limit holds for all the projects of a host. */
const apis = new Map<string, Api>();

export const forgeConfig = ({ config }: Ground, repo: string): ForgeConfig =>
  repoConfig(config.current, repo)?.forge ?? UNCONFIGURED;

/** Reads a project's web address, or a remote's in any of git's forms. `site` has no credentials in it. */
export function addressIn(url: string): { site: string; owner: string; name: string } | undefined {
  const parsed = URL.parse(url.includes("://") ? url : url.replace(/^([^/:]+):\/?/, "ssh://$1/"));
  const [, prefix = "", owner, name] = /^(.*)\/([\w.-]+)\/([\w.-]+?)(?:\.git)?\/?$/.exec(parsed?.pathname ?? "") ?? [];
  if (!parsed?.hostname || !owner || !name) return undefined;
  const site = /^https?:$/.test(parsed.protocol)
    ? parsed.origin + prefix
    : `https://${parsed.hostname.replace(/^ssh\.(?=github\.com$)/, "")}`;
  return { site, owner, name };
}

/** With git's `insteadOf` applied, or else as it is written. */
async function addressOf(repo: string, remote: string): Promise<ReturnType<typeof addressIn>> {
  const urls = await Promise.all([
    askGit(repo, ["remote", "get-url", "--", remote]),
    askGit(repo, ["config", `remote.${remote}.url`]),
  ]);
  return urls.map((url) => addressIn(url ?? "")).find(Boolean);
}

/** How a forge is told of a branch: with its owner if it is in a fork. */
export async function headName(
  repo: string,
  { remote, fork, branch }: Record<"remote" | "fork" | "branch", string>,
): Promise<string> {
  const owner = fork !== remote && (await addressOf(repo, fork))?.owner;
  return owner ? `${owner}:${branch}` : branch;
}

export async function forgeOf(ground: Ground, repo: string, remote: string): Promise<Forge> {
  const { kind, url, token_env = "" } = forgeConfig(ground, repo);
  const address = url ? addressIn(url) : await addressOf(repo, remote);
  if (!address) {
    throw new ColibriError(
      "INVALID_CONFIG",
      `Colibri cannot tell which project ${url ?? `the remote ${remote}`} is. Set url under [repos.NAME.forge] to its web address.`,
    );
  }
  const { site, owner, name } = address;
  const onGitHub = kind === "github";
  const { host } = new URL(site);
  const api = apis.getOrInsertComputed(
    `${kind} ${site} ${token_env}`,
    () => new Api(host, onGitHub ? throughGh(host) : withToken(site, token_env), ground.clock),
  );
  const root = `repos/${owner}/${name}`;
  const size: Record<string, string> = onGitHub ? { per_page: `${GITHUB_PAGE}` } : { limit: "50" };
  const list: ForgeProject["list"] = (shape, path, query) =>
    api.list(
      shape,
      (page) => `${root}/${path}?${new URLSearchParams({ ...query, ...size, page: `${page}` })}`,
      onGitHub ? GITHUB_PAGE : undefined,
    );
  return (onGitHub ? github : gitea)({ api, url: `${site}/${owner}/${name}`, owner, root, list });
}
