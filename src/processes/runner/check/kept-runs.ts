// The results of runs, shared by every attempt on this machine. Retention trims them as it does prepared workspaces.
import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { waitForLock } from "../../../ground/host/lock.ts";
import type { LabRunOptions, Run } from "../evidence/lab.ts";

/** A failure may be the machine's, and be mended meanwhile. A stale one would make the next change look like its cure. */
const FAILURE_LASTS_MS = 30 * 60_000;
const PASS_LASTS_MS = 24 * 3_600_000;

function keptRun(file: string, { timeoutMs = Infinity, anew }: LabRunOptions): Run | undefined {
  if (!existsSync(file)) return undefined;
  const run: Run = JSON.parse(readFileSync(file, "utf8") || "null");
  const age = Date.now() - statSync(file).mtimeMs;
  if (run?.ending === "passed") return age < PASS_LASTS_MS ? run : undefined;
  const wasHurried = run?.ending === "hung" && run.ms < timeoutMs;
  return run && age < FAILURE_LASTS_MS && !anew && !wasHurried ? run : undefined;
}

/** Gives the run that `directory` holds, or makes it while any other attempt that wants it waits. */
export async function keptOr(
  directory: string,
  options: LabRunOptions,
  signal: AbortSignal,
  make: () => Promise<Run>,
): Promise<Run> {
  const file = join(directory, "ready");
  mkdirSync(directory, { recursive: true });
  const lock = await waitForLock(join(directory, "lock"), signal);
  try {
    const kept = keptRun(file, options);
    if (kept) return kept;
    const run = await make();
    // Unless it is synced, a power cut can leave it full of zeros.
    writeFileSync(`${file}.new`, JSON.stringify(run), { flush: true });
    renameSync(`${file}.new`, file);
    return run;
  } finally {
    lock.release();
  }
}
