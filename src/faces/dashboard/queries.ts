import type { EventName, LoggedEvent } from "../../ground/protocol/events.ts";
import type { Approval } from "../../ground/protocol/methods/gate.ts";
import type { Report } from "../../ground/protocol/methods/operations.ts";
import type { Schedule } from "../../ground/protocol/methods/schedules.ts";
import type { Status } from "../../ground/protocol/methods/system.ts";
import type { Params, Result } from "../../ground/protocol/methods.ts";
import type { Pane } from "../../ground/protocol/pane.ts";
import { isFinished, TASK_STATUSES } from "../../ground/protocol/statuses.ts";
import type { Task, TaskDetail } from "../../ground/protocol/task.ts";
import type { Query } from "./feed.ts";

/** For figures that move with every model call. */
const FIGURES_REST_MS = 1000;

const PAGE_TASKS = 50;
const MOST_TASKS = 1000;
/** How many of a task's dependencies are looked up for their titles. */
const MOST_NAMED = 20;

export const anyOf =
  (...names: EventName[]) =>
  ({ event }: LoggedEvent): boolean =>
    names.includes(event);

/** Whether an event changes a task's status, its work or its landing. */
export function concernsTask(id: string, { event, payload }: LoggedEvent): boolean {
  if (event === "task.changed") return payload?.task.id === id;
  if (event === "revision.marked") return payload?.taskId === id;
  return event === "landing.changed" && payload?.landing.taskId === id;
}

const concernsPane = (id: string, { event, payload }: LoggedEvent): boolean =>
  event === "pane.changed" && payload?.pane.id === id;

export const statusQuery: Query<Status> = {
  key: "status",
  read: (daemon) => daemon.call("status"),
  touchedBy: () => true,
  restMs: FIGURES_REST_MS,
};

export const panesQuery: Query<Pane[]> = {
  key: "panes",
  read: async (daemon) => (await daemon.call("snapshot")).panes,
  touchedBy: anyOf("pane.changed", "pane.removed"),
  patch(panes, { event, payload }) {
    if (event !== "pane.changed" || !payload) return undefined;
    const { pane } = payload;
    const place = panes.findIndex(({ id }) => id === pane.id);
    const before = panes[place];
    const keepsItsPlace = before?.live && pane.live && before.needsAttention === pane.needsAttention;
    return keepsItsPlace ? panes.with(place, pane) : undefined;
  },
};

/** The events hold only the start of a call, and an approver must see all of it. */
export const approvalsQuery: Query<Approval[]> = {
  key: "approvals",
  read: async (daemon) => (await daemon.call("approval.list")).approvals,
  touchedBy: anyOf("approval.opened", "approval.closed"),
};

export const schedulesQuery: Query<Schedule[]> = {
  key: "schedules",
  read: async (daemon) => (await daemon.call("schedule.list")).schedules,
  touchedBy: anyOf("schedule.changed", "schedule.removed", "schedule.fired"),
};

/** The daemon names dependencies by id, and people know them by title. */
function withTitles<Shown extends Task>(task: Shown, known: Map<string, Task>): Shown {
  const unmet = task.dependsOn?.filter(({ status }) => status !== "done") ?? [];
  // The daemon's own words say what to do about one that has ended badly.
  if (task.reason !== "dependency" || unmet.length === 0 || unmet.some(({ status }) => isFinished(status))) return task;
  const names = unmet.map(({ id }) => (known.has(id) ? `“${known.get(id)?.title}”` : id));
  return {
    ...task,
    detail: `Waits for ${names.slice(0, MOST_NAMED).join(", ")}${names.length > MOST_NAMED ? " and more" : ""}.`,
  };
}

export interface TaskPage {
  tasks: Task[];
  /** Asking for another page would give more. */
  more: boolean;
}

/** The newest tasks of each status, so that a long queue hides nothing else; or the newest that match. */
export function tasksQuery(search: string, pageCount: number): Query<TaskPage> {
  const limit = Math.min(pageCount * PAGE_TASKS, MOST_TASKS);
  const query = search.trim();
  return {
    key: `tasks ${limit} ${query}`,
    async read(daemon) {
      const pages = await Promise.all(
        query
          ? [daemon.call("task.search", { query, limit })]
          : TASK_STATUSES.map((status) => daemon.call("task.list", { status, limit })),
      );
      // A task that moved between two of the reads is in both.
      const tasks = new Map(pages.flatMap((page) => page.tasks.map((task) => [task.id, task] as const)));
      return {
        tasks: [...tasks.values()].map((task) => withTitles(task, tasks)),
        more: limit < MOST_TASKS && pages.some(({ next }) => next),
      };
    },
    touchedBy: anyOf("task.changed", "landing.changed", "dispatch.paused", "dispatch.resumed", "pane.changed"),
    patch(value, { event, payload }) {
      if (event !== "pane.changed" || !payload) return undefined;
      const { id, costUsd } = payload.pane;
      return { ...value, tasks: value.tasks.map((task) => (task.id === id ? { ...task, costUsd } : task)) };
    },
    restMs: 250,
  };
}

export interface OpenTask extends TaskDetail {
  /** The first of its dependencies by id, for their titles. */
  needed: Map<string, Task>;
}

export function taskQuery(id: string): Query<OpenTask> {
  const needed = new Map<string, Task>();
  return {
    key: `task ${id}`,
    async read(daemon) {
      const { task } = await daemon.call("task.get", { id });
      const unknown = task.dependsOn.slice(0, MOST_NAMED).filter((other) => !needed.has(other.id));
      for (const other of await Promise.all(unknown.map((one) => daemon.call("task.get", { id: one.id })))) {
        needed.set(other.task.id, other.task);
      }
      return { ...withTitles(task, needed), needed };
    },
    touchedBy: (event) => concernsPane(id, event) || [id, ...needed.keys()].some((one) => concernsTask(one, event)),
  };
}

export function diffQuery(id: string): Query<Result<"task.diff">> {
  return {
    key: `diff ${id}`,
    read: (daemon) => daemon.call("task.diff", { id }),
    touchedBy: (event) => concernsTask(id, event),
  };
}

/** herdr tells of no new output, so the screen is read when its agent changes state or is sent text. */
export function screenQuery(id: string): Query<string> {
  return {
    key: `screen ${id}`,
    read: async (daemon) => (await daemon.call("pane.read", { id })).text.trimEnd(),
    touchedBy: (event) => concernsPane(id, event) || (event.event === "pane.sent" && event.payload?.id === id),
  };
}

/** The repository of the newest task that has one. */
export const lastRepoQuery: Query<string | undefined> = {
  key: "last repo",
  read: async (daemon) => (await daemon.call("task.list", { limit: 10 })).tasks.find(({ repo }) => repo)?.repo,
  touchedBy: ({ event, payload }) => event === "task.changed" && !!payload?.task.repo && payload.task.attempts === 0,
  restMs: FIGURES_REST_MS,
};

export function reportQuery(params: Params<"report.get">): Query<Report> {
  return {
    key: `report ${JSON.stringify(params)}`,
    read: (daemon) => daemon.call("report.get", params),
    touchedBy: anyOf(
      "task.changed",
      "landing.changed",
      "staging.changed",
      "revision.marked",
      "schedule.fired",
      "alert",
    ),
    restMs: 500,
  };
}

export function costQuery(params: Params<"cost.report">): Query<Result<"cost.report">> {
  return {
    key: `cost ${JSON.stringify(params)}`,
    read: (daemon) => daemon.call("cost.report", params),
    touchedBy: anyOf("pane.changed", "task.changed"),
    restMs: FIGURES_REST_MS,
  };
}
