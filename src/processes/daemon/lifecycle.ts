import { whyQueued } from "../../subjects/dispatch/routing.ts";
import { moveDependants, unmetDependencies } from "../../subjects/tasks/dependencies.ts";
import type { Lifecycle } from "../../subjects/tasks/lifecycle.ts";
import { isBeingReviewed } from "../../subjects/tasks/row.ts";
import { collectSoon } from "../../subjects/tasks/subtasks.ts";
import type { Tasks } from "../../subjects/tasks/tasks.ts";
import type { Reactors } from "./subjects.ts";

/** Every reaction to a task's life, in the order in which it happens. */
export function writeLifecycle(tasks: Tasks, reactors: Reactors): Lifecycle {
  const {
    awake,
    resting,
    away,
    cost,
    dispatch,
    dueTimes,
    gate,
    memory,
    metrics,
    overlaps,
    panes,
    retention,
    schedules,
    system,
    visits,
    work,
  } = reactors;
  return {
    submitted: gate.submitted,

    blocks(tx, task) {
      // What a review reads is settled already, so only money can hold it up.
      if (isBeingReviewed(task)) return cost.blocks(tx, task);
      const unmet = unmetDependencies(tx, task);
      return unmet || task.kind === "board"
        ? unmet
        : (cost.blocks(tx, task) ?? gate.blocks(tx, task) ?? work.blocks(tx, task));
    },

    holds: (lane, agent) =>
      system.holds(lane, agent) ?? dispatch.holds(lane, agent) ?? cost.holds(lane, agent) ?? away.holds(lane, agent),

    holdsCheck: (lane, agent, purpose) =>
      system.holds(lane, agent) ?? dispatch.holdsCheck(lane, agent, purpose) ?? away.holds(lane, agent),

    runsElsewhere: away.runsElsewhere,

    whyQueued: (lane) => whyQueued(tasks, lane),

    launching(tx, task, spec) {
      gate.launching(tx, task, spec);
      panes.launching(tx, task, spec);
      if (!spec.check) {
        cost.launching(tx, task, spec);
      }
      if (!spec.check && !spec.review && !spec.visit) {
        work.launching(tx, task, spec);
        memory.launching(tx, task, spec);
      }
      away.launching(tx, task, spec);
    },

    reported(tx, attempt, event) {
      awake.reported(tx, attempt, event);
      resting.reported(tx, attempt, event);
      // Spend is booked before the pane shows it.
      cost.reported(tx, attempt, event);
      panes.reported(tx, attempt, event);
      visits.reported(tx, attempt, event);
      overlaps.reported(tx, attempt, event);
      metrics.reported(tx, attempt, event);
      away.reported(tx, attempt, event);
      // The end of a check may move its task.
      work.reported(tx, attempt, event);
    },

    async saved(attempt, bundle, checkpoint) {
      await work.saved(attempt, bundle, checkpoint);
      await visits.saved(attempt, bundle, checkpoint);
    },

    visited: visits.visited,
    catchUp: work.catchUp,
    describe: work.describe,
    reopening: work.reopening,
    reviewed: work.reviewed,
    callOffReview: work.callOffReview,
    replied: gate.replied,

    changed(tx, task, previous) {
      dueTimes.changed(tx, task, previous);
      if (task.kind !== "board") {
        if (task.status === "queued") tx.afterCommit(tasks.dispatchSoon);
        collectSoon(tasks, tx, task);
        dispatch.changed(tx, task, previous);
        cost.changed(tx, task, previous);
        gate.changed(tx, task, previous);
        panes.changed(tx, task, previous);
        schedules.changed(tx, task, previous);
        work.changed(tx, task, previous);
        retention.changed(tx, task, previous);
        memory.changed(tx, task, previous);
      }
      // This alone moves other tasks, so it comes once all the rest have seen this change.
      moveDependants(tasks, tx, task, previous);
    },
  };
}
