import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { removeTree } from "../../../ground/host/files.ts";
import type { RepoSpec } from "../../../ground/protocol/attempt-spec.ts";
import type { Attempt } from "../attempt.ts";
import type { Box, Site } from "../box.ts";
import type { Clone } from "../inside/repository.ts";
import { operate } from "./operate.ts";

export function cloneOf(repo: RepoSpec, box: Box, start = repo.head ?? repo.base): Clone {
  const shallow = join(repo.mirror, "shallow");
  return {
    objects: box.places.objects ?? "",
    shallow: existsSync(shallow) ? readFileSync(shallow, "utf8") : "",
    branch: repo.branch,
    start,
  };
}

/** Makes a site hold a private clone and nothing else. No agent may have worked there. Gives its submodules. */
export async function checkOutAt(attempt: Attempt, box: Box, site: Site, clone: Clone): Promise<string[]> {
  removeTree(site.workspace);
  for (const path of [site.workspace, site.home]) mkdirSync(path, { recursive: true });
  return operate(box, "checkOut", clone, { site, signal: attempt.signal });
}
