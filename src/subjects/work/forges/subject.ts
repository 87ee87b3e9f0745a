import { existsSync, realpathSync } from "node:fs";
import { Chores } from "../../../ground/host/chores.ts";
import { Alarm } from "../../../ground/host/clock.ts";
import { Turns } from "../../../ground/host/turns.ts";
import type { Subject } from "../../../ground/ledger/subject.ts";
import { hasCode, messageOf } from "../../../ground/protocol/errors.ts";
import type { Landing } from "../../../ground/protocol/methods/work.ts";
import { taskByNo, workOf } from "../../tasks/row.ts";
import { Overtaken } from "../heads/site.ts";
import { chooseLandings } from "../landing/starting.ts";
import { newestRevision } from "../revisions/row.ts";
import type { Workshop } from "../workshop.ts";
import { follow, followIfReopened, noteProblem } from "./following.ts";
import { type DraftOf, takeIssues } from "./issues.ts";
import { abandonOpening, propose, resumeOpening } from "./opening.ts";
import { forgeConfig } from "./projects.ts";
import { openPulls, type PullRow, pullView, reposWithWatchedPulls, watchedPulls } from "./row.ts";

/** A forge that cannot be reached is the operator's concern only after this many tries in a row. */
const PATIENCE = 3;
/** The wait between looks at a closed pull request, as a share of the time for which its task has been at rest. */
const CLOSED_SHARE = 0.1;

/** The last look at a pull request, or at a repository's issues. */
interface Look {
  at: number;
  /** How things stood here. When that changes, the next look is not waited for. */
  stamp: string;
  failures: number;
}

/** Follows pull requests to their end, and takes in labelled issues. One thing at a time is done for a repository. */
export function forgeSubject(shop: Workshop, draftOf: DraftOf): Subject & { wake(repo: string): void } {
  const { tasks } = shop;
  const { clock, config, ledger, log } = tasks;
  const turns = new Turns();
  const looks = new Map<number | string, Look>();
  const pullsIn = (repo: string): PullRow[] => openPulls(ledger).filter((pull) => pull.repo === repo);

  const repos = (): Set<string> => {
    const labelled = Object.values(config.current.repos).filter(({ forge, path }) => forge?.issues && existsSync(path));
    return new Set([
      ...openPulls(ledger).map(({ repo }) => repo),
      ...reposWithWatchedPulls(ledger),
      ...labelled.map(({ path }) => realpathSync(path)),
    ]);
  };

  const stampOf = (pull: PullRow, others: PullRow[]): string => {
    const { no, state, accepted_at, message } = newestRevision(ledger, pull.task) ?? {};
    const beneath = others.find(({ branch }) => branch === pull.base);
    return [
      taskByNo(ledger, pull.task).status === "done",
      no,
      state,
      accepted_at,
      message,
      beneath?.revision,
      beneath?.state,
    ].join();
  };

  /** Runs `action` if it is due. Gives what went wrong once that is more than a passing fault, and null if nothing did. */
  const look = async (
    key: number | string,
    stamp: string,
    every: number,
    now: boolean,
    action: () => Promise<unknown>,
  ): Promise<string | null | undefined> => {
    const last = looks.get(key);
    const isDue = now || last?.stamp !== stamp || clock.awake() >= last.at + every;
    const current = isDue ? { at: clock.awake(), stamp, failures: last?.failures ?? 0 } : last;
    looks.set(key, current);
    alarm.ringBy(clock.now() + current.at + every - clock.awake());
    if (!isDue) return undefined;
    try {
      await action();
      current.failures = 0;
      return null;
    } catch (error) {
      if (error instanceof Overtaken) current.stamp = "";
      if (error instanceof Overtaken || hasCode(error, "LIMIT_EXCEEDED")) return undefined;
      return ++current.failures >= PATIENCE || !hasCode(error, "UNAVAILABLE") ? messageOf(error) : undefined;
    }
  };

  const issueProblems = new Set<string>();
  const sweep = async (repo: string, now = false): Promise<void> => {
    const { poll, issues } = forgeConfig(tasks, repo);
    const pulls = pullsIn(repo);
    for (const pull of pulls) {
      if (shop.stopped.aborted) return;
      const problem = await look(pull.no, stampOf(pull, pulls), poll, now, () => follow(shop, pull));
      if (problem !== undefined) await noteProblem(shop, pull, problem);
      // It has just been read, so its next look is not due yet.
      if (pull.state === "closed") looks.set(pull.no, { at: clock.awake(), stamp: pull.state, failures: 0 });
      if (pull.state === "merged") looks.delete(pull.no);
    }
    for (const pull of watchedPulls(ledger, repo)) {
      if (shop.stopped.aborted) return;
      if (pull.asked) {
        const problem = await look(pull.no, pull.state, poll, now, () => resumeOpening(shop, pull));
        if (problem) await abandonOpening(shop, pull, problem);
      } else if (!pulls.some(({ no }) => no === pull.no)) {
        const task = taskByNo(ledger, pull.task);
        const every = Math.max(poll, (clock.now() - (workOf(task).rejected?.at ?? task.updated_at)) * CLOSED_SHARE);
        await look(pull.no, pull.state, every, now, () => followIfReopened(shop, pull));
      }
    }
    const problem =
      issues && (await look(repo, JSON.stringify(issues), issues.every, now, () => takeIssues(tasks, draftOf, repo)));
    if (problem === null) issueProblems.delete(repo);
    if (!problem || issueProblems.has(repo)) return;
    issueProblems.add(repo);
    await ledger.write((tx) =>
      tx.emit("alert", { topic: "issues", text: `The issues of ${repo} cannot be taken in. ${problem}` }),
    );
  };

  const chores = new Chores<string>(
    clock,
    shop.stopped,
    (repo) => turns.take(() => sweep(repo), repo),
    (error, repo) => log.error("Could not follow pull requests", error, { repo }),
  );
  const wakeAll = (): void => {
    for (const repo of repos()) chores.wake(repo);
  };
  const alarm = new Alarm(clock, wakeAll);

  return {
    wake: (repo) => chores.wake(repo),
    start() {
      config.onChange(wakeAll);
      wakeAll();
    },
    stop: () => alarm.stop(),
    handlers: {
      "pull.open": {
        async act(params, caller) {
          const { choices, decide } = await chooseLandings(shop, { ...params, pr: true }, caller);
          const refused = await ledger.write(decide);
          const landings: Landing[] = [];
          for (const choice of choices) {
            const { repo } = choice.revision;
            landings.push(await turns.take(() => propose(shop, choice, params, caller.signal), repo));
          }
          wakeAll();
          return { landings: [...landings, ...refused] };
        },
      },
      "pull.list": { read: () => ({ pulls: openPulls(ledger).map((pull) => pullView(ledger, pull)) }) },
      "pull.refresh": {
        async act() {
          await Promise.all([...repos()].map((repo) => turns.take(() => sweep(repo, true), repo)));
          return {};
        },
      },
    },
  };
}
