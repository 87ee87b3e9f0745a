import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { removeTree } from "../../../ground/host/files.ts";
import { git } from "../../../ground/host/git.ts";
import { contains, fetchCommit } from "./mirror.ts";

/** As in git's own fetch, more objects than this stay in their pack. */
const MOST_LOOSE = 100;

/**
 * Gives the checkout a commit's objects, and changes no ref. A fetch would walk every branch on both sides, of which
 * there is one for each task, so where `known` is sure to be whole in the checkout, just what lies beyond it is sent.
 * It must have the mirror's turn.
 */
export async function handOver(mirror: string, source: string, commit: string, known: string): Promise<void> {
  if (existsSync(join(mirror, "shallow")) || !(await contains(source, "HEAD", known))) {
    return fetchCommit(source, mirror, commit);
  }
  const outgoing = join(mirror, "outgoing");
  mkdirSync(outgoing, { recursive: true });
  try {
    const packing = ["-c", "core.fsync=none", "pack-objects", "--quiet", "--revs", join(outgoing, "pack")];
    const name = await git(mirror, packing, { stdin: Buffer.from(`${commit}\n^${known}\n`) });
    const pack = Bun.file(join(outgoing, `pack-${name}.pack`));
    const objects = new DataView(await pack.slice(8, 12).arrayBuffer()).getUint32(0);
    const storing = objects > MOST_LOOSE ? ["index-pack", "--stdin"] : ["unpack-objects", "-q"];
    await git(source, storing, { stdin: pack });
  } finally {
    removeTree(outgoing);
  }
}
