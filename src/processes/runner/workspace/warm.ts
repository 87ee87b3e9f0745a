import { existsSync, mkdirSync, readFileSync, realpathSync, symlinkSync, utimesSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { diskUse } from "../../../ground/host/disk-use.ts";
import { entriesOf } from "../../../ground/host/entries.ts";
import { removeTree, writeDurably } from "../../../ground/host/files.ts";
import { givenIn } from "../../../ground/host/given.ts";
import { waitForLock } from "../../../ground/host/lock.ts";
import { syncTree } from "../../../ground/host/power-cuts.ts";
import { LAYER } from "../../../ground/host/task-directory.ts";
import type { RepoSpec } from "../../../ground/protocol/attempt-spec.ts";
import type { Attempt } from "../attempt.ts";
import type { Box, Site } from "../box.ts";
import { checkOutAt, clearSite, cloneOf, committedAt } from "./clone.ts";
import { digestOfCopies, placeCopies } from "./copies.ts";
import { thisWeek } from "./lending.ts";
import { operate } from "./operate.ts";
import { runSetup, setupState } from "./setup.ts";

/** Downloads that an install has already unpacked. */
const SPENT_CACHES = [".npm/_cacache", ".npm/_logs", ".cache/pip", ".cache/yarn"];
/** Less than these is as quick to copy or check out as to share, and leaves a directory that a person can read whole. */
const FEWEST_SHARED_BYTES = 8 * 1024 * 1024;
const FEWEST_SHARED_FILES = 2000;

/** The result of setup on the base, which tasks share or copy. No agent ever sees it, and it never changes. */
export interface Warm extends Site {
  /** What setup added to the workspace. */
  paths: string[];
  bytes: number;
  /** The commit whose checkout it holds too, if that is large. */
  commit?: string;
  /** A link in its directory to that directory. One that is made again has another, so no old site is laid over it. */
  edition: string;
}

/** Lays a new site over a warm one, where the system can. */
export function layOver(box: Box, site: Site, warm: Site & { edition?: string }): boolean {
  const [over = "", under = ""] = [site, warm].map(({ workspace }) => realpathSync(dirname(workspace)));
  // Relative, so that the state directory can be moved.
  symlinkSync(join(relative(over, under), warm.edition ?? ""), join(over, LAYER));
  try {
    return box.overlayOf(site) !== undefined;
  } catch {
    box.forget(site);
    return false;
  }
}

export const isWorthSharing = ({ bytes, commit }: Warm): boolean =>
  commit !== undefined || bytes >= FEWEST_SHARED_BYTES;

/** Tries an overlay out on empty directories. */
function canShare(attempt: Attempt, box: Box): boolean {
  const [site, under] = ["over", "under"].map((name) => {
    const [workspace = "", home = ""] = ["workspace", "home"].map((part) => join(attempt.directory.temp, name, part));
    for (const path of [workspace, home]) mkdirSync(path, { recursive: true });
    return { workspace, home };
  }) as [Site, Site];
  const works = layOver(box, site, under);
  box.forget(site);
  return works;
}

/** It is made once for each state of the lockfiles, while other attempts that need it wait. Not every repository needs one. */
export async function warmFor(attempt: Attempt, box: Box, repo: RepoSpec): Promise<Warm | undefined> {
  if (!box.relocates) return undefined;
  const tree = await committedAt(repo, repo.base);
  const isLarge = tree.entries.size >= FEWEST_SHARED_FILES;
  if (!repo.setup && !isLarge) return undefined;
  const inputs = [
    repo.setup && [setupState(tree, repo.setup), repo.setup, attempt.spec.env, box.env.PATH],
    digestOfCopies(attempt),
    // A candidate cannot read the objects of a checkout that was made at another commit.
    isLarge && [thisWeek(), checkoutSettings(repo), ...(repo.apart ? [repo.base] : [])],
  ];
  const root = join(
    attempt.task.warm,
    basename(repo.mirror),
    Bun.SHA256.hash(JSON.stringify(inputs), "hex").slice(0, 16),
  );
  const site: Site = { workspace: join(root, "workspace"), home: join(root, "home") };
  const ready = join(root, "ready");
  if (!existsSync(ready)) {
    const withCheckout = isLarge && canShare(attempt, box);
    if (!repo.setup && !withCheckout) return undefined;
    mkdirSync(root, { recursive: true });
    const lock = await waitForLock(join(root, "lock"), attempt.signal);
    try {
      if (!existsSync(ready))
        writeDurably(ready, JSON.stringify(await makeWarm(attempt, box, site, repo, withCheckout)));
    } finally {
      lock.release();
    }
  }
  // Retention goes by when it was last used.
  utimesSync(ready, new Date(), new Date());
  return { ...JSON.parse(readFileSync(ready, "utf8")), ...site };
}

/** What decides, besides the commit, which bytes a checkout has. */
function checkoutSettings({ mirror }: RepoSpec): unknown[] {
  const given = givenIn(join(mirror, "objects"));
  const files = ["config", "attributes"].map((name) => join(given, name)).filter(existsSync);
  return [...files.map((file) => readFileSync(file, "utf8")), entriesOf(join(given, "lfs/objects")).length > 0];
}

async function makeWarm(
  attempt: Attempt,
  box: Box,
  site: Site,
  repo: RepoSpec,
  withCheckout: boolean,
): Promise<Omit<Warm, keyof Site>> {
  removeTree(site.home);
  clearSite(box, site);
  const clone = cloneOf(repo, box, repo.base);
  await checkOutAt(attempt, box, site, clone);
  await placeCopies(attempt, box, site);
  if (repo.setup) await runSetup(attempt, box, site, repo.setup, true);
  if (repo.setup) await operate(box, "removeFromHome", { paths: SPENT_CACHES }, { site });
  const paths = await operate(box, "settle", { clone, withCheckout }, { site });
  const root = dirname(site.workspace);
  const edition = `edition-${crypto.randomUUID()}`;
  symlinkSync(".", join(root, edition));
  const made = { paths, edition, bytes: await diskUse(root), commit: withCheckout ? repo.base : undefined };
  // Workspaces will depend on these files after a power cut too.
  await syncTree(root);
  return made;
}
