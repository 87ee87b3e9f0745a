import { mkdirSync } from "node:fs";
import { removeTree } from "../../../ground/host/files.ts";
import { Committed } from "../../../ground/project/committed.ts";
import type { RepoSpec } from "../../../ground/protocol/attempt-spec.ts";
import type { Attempt } from "../attempt.ts";
import type { Box, Site } from "../box.ts";
import type { Beneath } from "../inside/checkout.ts";
import type { Clone } from "../inside/repository.ts";
import { shallowOf } from "./lending.ts";
import { operate } from "./operate.ts";

export function cloneOf(repo: RepoSpec, box: Box, start = repo.head ?? repo.base): Clone {
  return {
    objects: box.places.objects ?? "",
    shallow: shallowOf(repo),
    branch: repo.branch,
    start,
    target: repo.target === undefined ? undefined : { name: repo.target, commit: repo.base },
  };
}

/** The commit that the agent's own HEAD was at when this attempt began. */
export const firstHeadOf = (repo: RepoSpec): string => repo.checkpoint?.head ?? repo.head ?? repo.base;

const trees = new Map<string, Promise<Committed>>();

export const committedAt = ({ mirror }: RepoSpec, commit: string): Promise<Committed> =>
  trees.getOrInsertComputed(commit, () => Committed.at(mirror, commit));

/** Gives a site an empty workspace. Its home keeps the conversation that it may hold. */
export function clearSite(box: Box, site: Site): void {
  box.forget(site);
  removeTree(site.workspace);
  for (const path of [site.workspace, site.home]) mkdirSync(path, { recursive: true });
}

/** Makes a site that no agent has worked in hold a private clone. Gives its submodules. */
export function checkOutAt(attempt: Attempt, box: Box, site: Site, clone: Clone, beneath?: Beneath): Promise<string[]> {
  return operate(box, "checkOut", { ...clone, ...beneath }, { site, signal: attempt.signal });
}
