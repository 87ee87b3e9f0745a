import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { shellWord } from "../../../ground/host/shell-quoting.ts";
import { submodulesOf } from "../../../ground/host/submodules.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import { hasCommit, pinCommit } from "./mirror.ts";

/**
 * Copies the submodules of a pinned commit, at any depth, from the user's checkout into the same mirror. No address in
 * `.gitmodules` is ever used. Gives the paths of those that the checkout has left empty, as a workspace then does.
 */
export async function pinSubmodules(mirror: string, checkout: string, pinned: string): Promise<string[]> {
  const empty: string[] = [];
  for (const { path, commit } of await submodulesOf(mirror, pinned)) {
    const source = join(checkout, path);
    // A link in its place could lead to any repository of the user's.
    if (!existsSync(join(source, ".git")) || realpathSync(source) !== source) {
      empty.push(path);
      continue;
    }
    // The mirror may have it from an agent, and the checkout must be able to follow.
    if (!(await hasCommit(source, commit))) {
      const fix = `git -C ${shellWord(source)} fetch origin ${commit}`;
      throw new ColibriError("INVALID_REPO", `The submodule ${source} lacks the commit that is needed. Run: ${fix}`);
    }
    await pinCommit(mirror, source, commit);
    empty.push(...(await pinSubmodules(mirror, source, commit)).map((inner) => join(path, inner)));
  }
  return empty;
}

export async function movesSubmodules(mirror: string, from: string, to: string): Promise<boolean> {
  return !Bun.deepEquals(await submodulesOf(mirror, from), await submodulesOf(mirror, to));
}
