import { existsSync, mkdirSync, readFileSync, utimesSync } from "node:fs";
import { basename, join } from "node:path";
import { backoffMs } from "../../../ground/host/backoff.ts";
import { removeTree, writeDurably } from "../../../ground/host/files.ts";
import { type Lock, tryLock } from "../../../ground/host/lock.ts";
import type { RepoSpec, SetupSpec } from "../../../ground/protocol/attempt-spec.ts";
import type { Attempt } from "../attempt.ts";
import type { Box, Site } from "../box.ts";
import { checkOutAt, cloneOf } from "./clone.ts";
import { digestOfCopies, placeCopies } from "./copies.ts";
import { operate } from "./operate.ts";
import { runSetup } from "./setup.ts";

const FIRST_RETRY_MS = 50;
const LATEST_RETRY_MS = 1000;
/** Downloads that an install has already unpacked. Copying them to every task would double the time. */
const SPENT_CACHES = [".npm/_cacache", ".npm/_logs", ".cache/pip", ".cache/yarn"];

async function waitForLock(file: string, signal: AbortSignal): Promise<Lock> {
  for (let tries = 0; ; tries++) {
    const lock = tryLock(file);
    if (lock) return lock;
    await Bun.sleep(backoffMs(tries, FIRST_RETRY_MS, LATEST_RETRY_MS));
    signal.throwIfAborted();
  }
}

/**
 * Gives a site the result of setup on the base. That is made once for each `state` of the lockfiles, in a site of its
 * own that no agent ever sees, while other attempts that need it wait.
 */
export async function copyWarm(
  attempt: Attempt,
  box: Box,
  site: Site,
  repo: RepoSpec,
  setup: SetupSpec,
  state: string,
): Promise<void> {
  const inputs = [state, setup, attempt.spec.env, box.env.PATH, digestOfCopies(attempt)];
  const root = join(
    attempt.task.warm,
    basename(repo.mirror),
    Bun.SHA256.hash(JSON.stringify(inputs), "hex").slice(0, 16),
  );
  const warm: Site = { workspace: join(root, "workspace"), home: join(root, "home") };
  const ready = join(root, "ready");
  if (!existsSync(ready)) {
    mkdirSync(root, { recursive: true });
    const lock = await waitForLock(join(root, "lock"), attempt.signal);
    try {
      if (!existsSync(ready)) writeDurably(ready, JSON.stringify(await makeWarm(attempt, box, warm, repo, setup)));
    } finally {
      lock.release();
    }
  }
  // Retention goes by when it was last used.
  utimesSync(ready, new Date(), new Date());
  const copy = { from: warm.workspace, paths: JSON.parse(readFileSync(ready, "utf8")), home: warm.home };
  await operate(box, "copyIn", copy, { site, readOnly: [warm.workspace, warm.home], signal: attempt.signal });
}

/** Gives the paths that setup added to the workspace. */
async function makeWarm(attempt: Attempt, box: Box, site: Site, repo: RepoSpec, setup: SetupSpec): Promise<string[]> {
  removeTree(site.home);
  await checkOutAt(attempt, box, site, cloneOf(repo, box, repo.base));
  await placeCopies(attempt, box, site);
  await runSetup(attempt, box, site, setup, true);
  await operate(box, "removeFromHome", { paths: SPENT_CACHES }, { site });
  return operate(box, "excludeUntracked", undefined, { site });
}
