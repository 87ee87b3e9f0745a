import { checkTimezone, parseTime } from "../../../ground/config/time.ts";
import { Chores } from "../../../ground/host/chores.ts";
import { Signals } from "../../../ground/host/signals.ts";
import type { Subject } from "../../../ground/ledger/subject.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { ParsedParams } from "../../../ground/protocol/methods.ts";
import type { TaskRow } from "../../tasks/row.ts";
import { findTask, taskByNo } from "../../tasks/row.ts";
import { resolveCheckout } from "../mirror/pin.ts";
import { newestRevision, openRevisions, updateRevision } from "../revisions/row.ts";
import { MOST_STAGED } from "../staging/staging.ts";
import type { Workshop } from "../workshop.ts";
import { objectionTo, planLanding, planView, settledTasks } from "./plan.ts";
import type { LandingRow } from "./row.ts";
import { insertLanding, isOpen, landingByNo, landingView, openLandings } from "./row.ts";
import { prepareLanding } from "./starting.ts";
import { advanceBatch, hasChanged } from "./steps.ts";

/** Lands one batch at a time in each repository, in the order asked, and carries on after a restart. */
export function landingSubject(shop: Workshop): Subject & { wake(repo: string): void } {
  const { tasks } = shop;
  const { clock, ledger, log } = tasks;
  const progress = new Signals<number>();
  /** By repository, the batch that is under way. */
  const current = new Map<string, { batch: LandingRow[]; abort: AbortController }>();

  const nextBatchIn = (repo: string): LandingRow[] => {
    const open = openLandings(ledger).filter((landing) => landing.repo === repo);
    return open.filter(({ batch }) => batch === open[0]?.batch);
  };

  const drive = async (repo: string): Promise<void> => {
    const askedAt = new Map<number, number>();
    for (let batch = nextBatchIn(repo); batch[0] && !shop.stopped.aborted; batch = nextBatchIn(repo)) {
      const abort = new AbortController();
      current.set(repo, { batch, abort });
      const since = askedAt.getOrInsert(batch[0].batch, clock.now());
      await advanceBatch(shop, batch, since, AbortSignal.any([abort.signal, shop.stopped])).finally(() =>
        current.delete(repo),
      );
    }
  };
  const chores = new Chores(clock, shop.stopped, drive, (error, repo) =>
    log.error("Could not go on with a landing", error, { repo }),
  );

  ledger.follow((events) => {
    for (const { name, payload } of events) {
      if (name === "landing.changed" && payload) progress.notify(JSON.parse(payload).landing.id);
    }
  });

  const readyIn = async ({ repo = "", since, timezone }: ParsedParams<"landing.plan">): Promise<TaskRow[]> => {
    const from =
      typeof since === "string"
        ? parseTime(since, { now: clock.now(), timezone: checkTimezone(timezone), direction: "past" })
        : (since ?? 0);
    const open = openRevisions(ledger, MOST_STAGED, await resolveCheckout(tasks, repo));
    return open.filter(({ created_at }) => created_at >= from).map(({ task }) => taskByNo(ledger, task));
  };

  return {
    wake(repo) {
      const busy = current.get(repo);
      if (busy && hasChanged(ledger, busy.batch)) busy.abort.abort();
      chores.wake(repo);
    },
    start() {
      for (const { repo } of openLandings(ledger)) chores.wake(repo);
    },
    handlers: {
      "landing.plan": {
        async read(params, caller) {
          const { ids, repo } = params;
          if ((ids === undefined) === (repo === undefined))
            throw new ColibriError("INVALID_PARAMS", "Give either ids or repo.");
          const rows = ids?.map((id) => findTask(ledger, id)) ?? (await readyIn(params));
          const named = ids !== undefined;
          const settled = await settledTasks(shop, rows, named, caller.signal);
          const inOrder = (task: TaskRow): number => newestRevision(ledger, task.no)?.no ?? 0;
          return planView(
            await planLanding(shop, named ? settled : settled.sort((a, b) => inOrder(a) - inOrder(b)), params, named),
          );
        },
      },
      "landing.start": { prepare: (params, caller) => prepareLanding(shop, params, caller) },
      "landing.wait": {
        async read({ id }, caller) {
          while (isOpen(landingByNo(ledger, id))) await progress.next(id, caller.signal);
          return { landing: landingView(ledger, landingByNo(ledger, id)) };
        },
      },
      "landing.propose": {
        write(tx, { id, into: target, url }) {
          const task = findTask(tx, id);
          const revision = newestRevision(tx, task.no);
          const objection = objectionTo(tx, task, new Set([task.id]));
          if (objection || !revision)
            throw new ColibriError("CONFLICT", `Task ${task.id} cannot be landed. ${objection?.detail}`);
          if (revision.state === "open") updateRevision(tx, revision.no, { state: "proposed" });
          tx.afterCommit(() => shop.reconsider(revision.repo));
          return {
            landing: insertLanding(tx, revision, { target, state: "proposed", detail: `Pull request: ${url}` }),
          };
        },
      },
    },
  };
}
