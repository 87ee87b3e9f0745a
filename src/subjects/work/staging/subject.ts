import { repoConfig } from "../../../ground/config/repo-config.ts";
import { Chores } from "../../../ground/host/chores.ts";
import { Signals } from "../../../ground/host/signals.ts";
import type { Subject } from "../../../ground/ledger/subject.ts";
import { taskByNo } from "../../tasks/row.ts";
import { catchUp } from "../heads/tending.ts";
import { stampOfBranches } from "../mirror/tips.ts";
import { openRevisions, reposWithOpenWork } from "../revisions/row.ts";
import type { Workshop } from "../workshop.ts";
import { dismissClashes } from "./clashes.ts";
import { overviewOf } from "./overview.ts";
import { activeStagings, allStagings } from "./row.ts";
import { MOST_STAGED, restage } from "./staging.ts";

/** How often the branches of a repository with open work are looked at. That costs a few `stat` calls. */
const LOOK_MS = 3000;

/** Keeps each repository's staging in step with its targets, its tasks' branches and what is ready. */
export function stagingSubject(shop: Workshop): Subject & { wake(repo: string): void } {
  const { clock, config, ledger, log } = shop.tasks;
  const startedAt = clock.now();
  const looks = new Map<string, () => void>();
  const rested = new Signals<"all">();

  // A change of HEAD may free a staging branch that was checked out.
  const stampOf = (repo: string, targets: string[]): Promise<string> =>
    stampOfBranches(repo, ["colibri", ...targets, "../../HEAD"]).catch(() => "");

  const lookLater = (repo: string, targets: string[], seen: string): void => {
    const look = async (): Promise<void> => {
      if ((await stampOf(repo, targets)) === seen) lookLater(repo, targets, seen);
      else chores.wake(repo);
    };
    looks.get(repo)?.();
    if (!shop.stopped.aborted)
      looks.set(
        repo,
        clock.after(LOOK_MS, () => void look()),
      );
  };

  const stage = async (repo: string): Promise<void> => {
    looks.get(repo)?.();
    looks.delete(repo);
    const open = openRevisions(ledger, MOST_STAGED, repo);
    const earlier = allStagings(ledger).filter((staging) => staging.repo === repo);
    const targets = [...new Set([...open, ...earlier].flatMap(({ target }) => target ?? []))];
    const seen = await stampOf(repo, targets);
    await catchUp(
      shop,
      open.map(({ task }) => taskByNo(ledger, task)),
    );
    if (repoConfig(config.current, repo)?.staging === false) await dismissClashes(shop, open);
    else await Promise.all(targets.map((target) => restage(shop, repo, target, startedAt)));
    if (open.length > 0) lookLater(repo, targets, seen);
  };

  const chores = new Chores<string>(
    clock,
    shop.stopped,
    (repo) => stage(repo).finally(() => setImmediate(() => rested.notify("all"))),
    (error, repo) => log.error("Could not stage", error, { repo }),
  );
  const wakeAll = (): void => {
    for (const repo of reposWithOpenWork(ledger)) chores.wake(repo);
    for (const { repo } of activeStagings(ledger)) chores.wake(repo);
  };

  return {
    wake: (repo) => chores.wake(repo),
    start() {
      wakeAll();
      config.onChange(wakeAll);
    },
    stop() {
      for (const cancel of looks.values()) cancel();
    },
    handlers: {
      "staging.overview": { read: () => ({ targets: overviewOf(shop.tasks) }) },
      "staging.list": {
        async read({ wait }, caller) {
          if (wait) wakeAll();
          while (wait && chores.busy) await rested.next("all", caller.signal);
          return { stagings: activeStagings(ledger) };
        },
      },
    },
  };
}
