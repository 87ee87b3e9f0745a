import { Chores } from "../../ground/host/chores.ts";
import { Signals } from "../../ground/host/signals.ts";
import type { Change, Tx } from "../../ground/ledger/ledger.ts";
import { type Caller, requireScope } from "../../ground/protocol/caller.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import type { Task } from "../../ground/protocol/task.ts";
import type { Reacting } from "../tasks/lifecycle.ts";
import { move } from "../tasks/move.ts";
import { queuedOnEarlierWork, tasksInHand } from "../tasks/queries.ts";
import type { TaskRow } from "../tasks/row.ts";
import { findTask, isBeingChecked, laneOf, taskByNo, workOf } from "../tasks/row.ts";
import { onTask } from "../tasks/subject.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { detailOf } from "../tasks/view.ts";
import { findCurrent } from "../tasks/watching.ts";
import { describeCandidates } from "./candidates/describing.ts";
import { candidateSubject } from "./candidates/subject.ts";
import { dropCheck, followCheck } from "./checks/ending.ts";
import { unfinishedChecks } from "./checks/queue.ts";
import { reconsiderMarks } from "./evidence/marks.ts";
import type { DraftOf } from "./forges/issues.ts";
import { forgeSubject } from "./forges/subject.ts";
import { tellDependants, whyNotStartable } from "./heads/basis.ts";
import { sealIfAtRest } from "./heads/site.ts";
import { catchUp, takeInWork, tend } from "./heads/tending.ts";
import { landingSubject } from "./landing/subject.ts";
import { fileOf, filesOf } from "./reading/files.ts";
import { prepareReply } from "./reading/replies.ts";
import { callOffReview, reviewerOf } from "./reviews/asking.ts";
import { afterReview } from "./reviews/ending.ts";
import { askForReview, followConfig } from "./reviews/steering.ts";
import { accept, refuseUnresolved, reject } from "./revisions/decisions.ts";
import { describeWork } from "./revisions/describing.ts";
import { diffOf } from "./revisions/diffs.ts";
import { hooksFor, vetMessage } from "./revisions/hooks.ts";
import { followLeastGrades } from "./revisions/least-grade.ts";
import { recapOf } from "./revisions/recap.ts";
import { earlierMessage, newestRevision } from "./revisions/row.ts";
import { cancelTask, reopenWork, retryTask } from "./revisions/steering.ts";
import { isUnderWay } from "./staging/repairs.ts";
import { stagingSubject } from "./staging/subject.ts";
import type { JudgePaths, Workshop } from "./workshop.ts";

type Reactions =
  | "blocks"
  | "launching"
  | "reported"
  | "changed"
  | "saved"
  | "catchUp"
  | "describe"
  | "reopening"
  | "reviewed"
  | "callOffReview";

/** The path of work from a workspace to the user's branch: checkpoints, revisions, checks, staging and landing. */
export function workSubject(tasks: Tasks, judgePaths: JudgePaths, draftOf: DraftOf): Reacting<Reactions> {
  const { clock, ledger, log } = tasks;
  const stopping = new AbortController();
  let started = false;
  const shop: Workshop = {
    tasks,
    judgePaths,
    checked: new Signals(),
    stopped: stopping.signal,
    tendSoon: (task) => tending.wake(task),
    reconsider(repo) {
      if (!started) return;
      landing.wake(repo);
      staging.wake(repo);
      forges.wake(repo);
    },
  };
  const tending = new Chores<number>(
    clock,
    shop.stopped,
    (no) => tend(shop, no),
    (error, task) => log.error("Could not move a task's work on", error, { task }),
  );
  const staging = stagingSubject(shop);
  const landing = landingSubject(shop);
  const candidates = candidateSubject(shop);
  const forges = forgeSubject(shop, draftOf);

  const followReviewers = (): void => ledger.writeLater("follow the reviewers", (tx) => followConfig(tasks, tx));
  // This is before dispatch hears of the change, so that it starts no reviewer that has just been removed.
  tasks.config.onChange(followReviewers);
  const followGrades = (): void =>
    ledger.writeLater("follow the required grades", (tx) => followLeastGrades(tasks, tx));
  tasks.config.onChange(followGrades);

  /** Applies a verb to a task once the user's changes to its branch have been taken in. */
  const onCurrent = <Params extends { id: string }>(
    verb: (tx: Tx, task: TaskRow, params: Params, by: string) => void,
  ) => ({
    async prepare(params: Params, caller: Caller): Promise<Change<{ task: Task }>> {
      await findCurrent(tasks, params.id);
      return (tx) => onTask<Params>(tasks, (_tx, task) => verb(tx, task, params, caller.name)).write(tx, params);
    },
  });

  return {
    start() {
      started = true;
      for (const { no } of tasksInHand(ledger)) shop.tendSoon(no);
      // Format 10 merged dependencies in the workspace, so a task that it queued has not been given its base.
      ledger.writeLater("look at the queue", (tx) => {
        for (const task of queuedOnEarlierWork(tx)) {
          const why = whyNotStartable(tx, task);
          if (why) move(tasks, tx, task, { status: "waiting", ...why });
        }
      });
      followReviewers();
      followGrades();
      landing.start?.();
      staging.start?.();
      forges.start?.();
      candidates.start?.();
    },
    stop() {
      stopping.abort();
      staging.stop?.();
      forges.stop?.();
      candidates.stop?.();
    },

    blocks: whyNotStartable,
    launching(tx, task, spec) {
      if (spec.repo) spec.repo.hooks = hooksFor(tasks, task, earlierMessage(newestRevision(tx, task.no)));
      if (spec.agent.harness === "command") return;
      spec.recap = recapOf(tx, task);
      spec.news = workOf(task).news?.join("\n\n");
    },
    reported(tx, attempt, event) {
      if (attempt.role === "check") followCheck(shop, tx, attempt, event);
    },
    saved: (attempt, bundle, checkpoint) => takeInWork(shop, attempt, bundle, checkpoint),
    catchUp: (rows) => catchUp(shop, rows),
    describe: (task, depth) => Object.assign(describeWork(tasks, task, depth), describeCandidates(tasks, task)),
    reopening: reopenWork,
    reviewed: (tx, task, attempt, ended) => afterReview(tasks, tx, task, attempt, ended),
    callOffReview: (tx, task) => callOffReview(tasks, tx, task),
    changed(tx, task, previous) {
      const { repo, review } = laneOf(task);
      // The config may have changed while its reviewer ran.
      if (review && task.live_attempt === null && review.agent !== reviewerOf(tasks, task))
        tx.afterCommit(followReviewers);
      if (previous === "started" && !isBeingChecked(task)) {
        for (const check of unfinishedChecks(tx, task)) if (check.purpose === "revision") dropCheck(shop, tx, check);
      }
      if (repo !== undefined && (task.status === "done" || previous === "done")) {
        for (const unwanted of reconsiderMarks(tasks, tx, task)) dropCheck(shop, tx, unwanted);
      }
      if (repo !== undefined) candidates.changed(tx, task, previous);
      const { handIn, incoming, contested } = workOf(task);
      const isOwed = task.reason === "merging" || handIn || incoming?.length || (task.status === "done" && repo);
      if (isOwed && task.live_attempt === null) tx.afterCommit(() => shop.tendSoon(task.no));
      // Other tasks may be waiting for the end of its repair.
      if (
        repo !== undefined &&
        (task.status === "done" || previous === "done" || (contested && !isUnderWay(tasks, task)))
      )
        tx.afterCommit(() => shop.reconsider(repo));
      if (repo === undefined || previous === task.status || !isFinished(task.status)) return;
      tx.afterCommit(() =>
        ledger.writeLater("tell dependants", (next) => tellDependants(shop, next, taskByNo(next, task.no))),
      );
    },

    handlers: {
      ...landing.handlers,
      ...staging.handlers,
      ...forges.handlers,
      ...candidates.handlers,
      "task.get": {
        async read({ id }) {
          const { no } = await sealIfAtRest(shop, await findCurrent(tasks, id));
          return { task: detailOf(tasks, taskByNo(ledger, no)) };
        },
      },
      "task.diff": { read: async (params) => diffOf(tasks, await findCurrent(tasks, params.id), params) },
      "task.files": { read: async (params) => filesOf(tasks, await findCurrent(tasks, params.id), params) },
      "task.file": { read: (params) => fileOf(tasks, findTask(ledger, params.id), params) },
      "task.reply": { prepare: (params) => prepareReply(tasks, params) },
      "task.review": {
        async prepare(params, caller) {
          if (params.reviewer === "test") requireScope(caller, "admin", "Naming the test agent");
          return onCurrent<typeof params>((tx, task) => askForReview(tasks, tx, task, params.reviewer)).prepare(
            params,
            caller,
          );
        },
      },
      "task.retry": onCurrent((tx, task) => retryTask(shop, tx, task)),
      "task.cancel": onTask(tasks, (tx, task) => cancelTask(shop, tx, task)),
      "task.reject": onCurrent((tx, task, params, by) => reject(shop, tx, task, { ...params, by })),
      "task.accept": {
        async prepare(params, caller) {
          const current = await findCurrent(tasks, params.id);
          // The hooks take a while, in which another revision may come.
          const revision = params.revision ?? newestRevision(ledger, current.no)?.number;
          if (!params.undo) await refuseUnresolved(shop, current);
          const message = params.undo ? undefined : await vetMessage(shop, current, params.message, caller.signal);
          const decision = { ...params, revision, message, by: caller.name };
          return (tx) => onTask(tasks, (_tx, task) => accept(shop, tx, task, decision)).write(tx, params);
        },
      },
    },
  };
}
