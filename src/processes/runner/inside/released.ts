// A runner of 0.1.0 starts its steps from the installed program, so after an upgrade in place it asks this one.
import { git } from "./git.ts";
import type { Clone } from "./repository.ts";
import { type Saved, save } from "./save.ts";
import { inEveryRepository } from "./submodules.ts";

type ReleasedSave = Clone & { base: string; message: string; bundle: string; copied?: string };

/** That version commits at every save. Conflict markers are now the daemon's to find. */
export function saveForRelease(request: ReleasedSave): Saved & { unresolved: string[] } {
  const { base, start } = request;
  return { ...save({ ...request, from: base, firstHead: start, handIn: true, wasCheckpoint: false }), unresolved: [] };
}

/** That version runs the check in the workspace, once the work has been committed, and then has this undo what it left. */
export function tidy(): void {
  inEveryRepository(() => {
    git(["reset", "--quiet", "--hard"]);
    git(["clean", "--quiet", "--force", "-d"]);
  });
}
