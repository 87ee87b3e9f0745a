import { type Diff, type DiffQuestion, diffArguments } from "../../../ground/protocol/diff.ts";
import { guardCopies } from "./copied.ts";
import { spawnGit, useCopyOfIndex } from "./git.ts";
import { stageEverything } from "./stage.ts";

/** It must fit in a frame, though JSON may take six bytes for one. */
const MAX_BYTES = 640 * 1024;

interface Request extends DiffQuestion {
  start: string;
  copied?: string;
  /** A runner of 0.1.0 gives none. */
  objects?: string;
}

/** The patch that saving the work now would give. The agent may be working meanwhile, and notices nothing. */
export function diff({ base, raw, start, copied, objects = "", ...form }: Request): Diff {
  useCopyOfIndex();
  stageEverything({ base, start });
  guardCopies({ copied, objects, base, start }).keepOut();
  const { success, stdout, stderr } = spawnGit([...diffArguments(form), "--cached", base, "--"], undefined, MAX_BYTES);
  const truncated = stdout.length > MAX_BYTES;
  if (!success && !truncated) throw new Error(stderr.toString());
  return { diff: stdout.toString(raw ? "latin1" : "utf8", 0, MAX_BYTES), truncated };
}
