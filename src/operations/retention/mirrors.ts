import { join } from "node:path";
import type { Paths } from "../../config/paths.ts";
import { entriesOf } from "../../host/entries.ts";
import { tryGit } from "../../host/git.ts";
import { DURABLE, withMirror } from "../../tasks/repos/mirror.ts";

/**
 * Each task leaves loose objects and refs in its mirror, and each costs a disk block and slows every fetch. They are
 * rolled into packs. No object is dropped, since workspaces borrow them, and one that cannot be packed stays as it is.
 */
export async function packMirrors({ state }: Paths): Promise<void> {
  for (const name of entriesOf(join(state, "mirrors"))) {
    const mirror = join(state, "mirrors", name);
    await withMirror(mirror, async () => {
      await tryGit(mirror, [...DURABLE, "repack", "--geometric=2", "-d", "-n", "--quiet", "--no-write-bitmap-index"]);
      await tryGit(mirror, [...DURABLE, "pack-refs", "--all"]);
    });
  }
}
