import { cpSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Diff, type DiffQuestion, diffArguments } from "../../../ground/protocol/diff.ts";
import { keepOut } from "./copied.ts";
import { spawnGit, useIndex } from "./git.ts";
import { stageEverything } from "./stage.ts";

/** It must fit in a frame, though JSON may take six bytes for one. */
const MAX_BYTES = 640 * 1024;

interface Request extends DiffQuestion {
  start: string;
  copied?: string;
  /** The work has been committed, and whatever else is there was made by the check. */
  saved: boolean;
}

/** The patch that saving the work now would give. The agent may be working meanwhile, and notices nothing. */
export function diff({ base, stat, raw, start, copied, saved }: Request): Diff {
  if (!saved) {
    const index = join(tmpdir(), "index");
    cpSync(".git/index", index, { preserveTimestamps: true });
    useIndex(index);
    stageEverything({ base, start });
    keepOut(copied, base);
  }
  const compared = saved ? [base, "HEAD"] : ["--cached", base];
  const { success, stdout, stderr } = spawnGit([...diffArguments(stat), ...compared, "--"], undefined, MAX_BYTES);
  const truncated = stdout.length > MAX_BYTES;
  if (!success && !truncated) throw new Error(stderr.toString());
  return { diff: stdout.toString(raw ? "latin1" : "utf8", 0, MAX_BYTES), truncated };
}
