import type { EventName, LoggedEvent } from "../../ground/protocol/events.ts";
import type { Approval } from "../../ground/protocol/methods/gate.ts";
import type { Report } from "../../ground/protocol/methods/operations.ts";
import type { Schedule } from "../../ground/protocol/methods/schedules.ts";
import type { Status } from "../../ground/protocol/methods/system.ts";
import type { Params } from "../../ground/protocol/methods.ts";
import type { Pane } from "../../ground/protocol/pane.ts";
import { TASK_STATUSES } from "../../ground/protocol/statuses.ts";
import type { Related, Task, TaskDetail } from "../../ground/protocol/task.ts";
import type { Query } from "./feed.ts";
import { brokenDependency, named } from "./wording.ts";

/** For figures that move with every model call. */
export const FIGURES_REST_MS = 1000;

const PAGE_TASKS = 50;
const MOST_TASKS = 1000;
/** How many of a task's dependencies are named in a sentence. */
const MOST_NAMED = 20;

/** These change why queued tasks wait, with no event for each of them. */
const HOLDS: EventName[] = ["dispatch.paused", "dispatch.resumed", "budget.raised", "alert", "node.changed"];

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
  touchedBy: anyOf("pane.changed", "pane.removed", "revision.created", "revision.decided", "landing.changed"),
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
  touchedBy: anyOf("schedule.changed", "schedule.removed", "schedule.fired", "task.changed"),
  patch(schedules, { event, payload }) {
    const isOthers = event === "task.changed" && !schedules.some(({ last }) => last?.taskId === payload?.task.id);
    return isOthers ? schedules : undefined;
  },
};

/** The daemon names dependencies by id, and people know them by title. */
export function withTitles<Shown extends Task>(task: Shown): Shown {
  if (task.reason !== "dependency") return task;
  const { dependsOn = [], detail = "" } = task;
  const broken = brokenDependency(task);
  if (broken) {
    const fate = broken.rejected ? "was rejected" : broken.status === "failed" ? "failed" : "was cancelled";
    return { ...task, detail: `It depends on ${named(broken)}, which ${fate}.` };
  }
  const unmet = dependsOn.filter(({ status }) => status !== "done");
  const names = `${unmet.slice(0, MOST_NAMED).map(named).join(", ")}${unmet.length > MOST_NAMED ? " and more" : ""}`;
  const titled = dependsOn.reduce((text, one) => text.replace(one.id, () => `${named(one)} (${one.id})`), detail);
  return { ...task, detail: unmet.length > 0 ? `Waits for ${names}.` : titled };
}

export interface TaskPage {
  tasks: Task[];
  /** Asking for another page would give more. */
  more: boolean;
}

/** The newest tasks of each status, so that a long queue hides nothing else, with all work that awaits a decision; or the newest that match. */
export function tasksQuery(search: string, pageCount: number): Query<TaskPage> {
  const limit = Math.min(pageCount * PAGE_TASKS, MOST_TASKS);
  const query = search.trim();
  return {
    key: `tasks ${limit} ${query}`,
    async read(daemon) {
      const pages = await Promise.all(
        query
          ? [daemon.call("task.search", { query, limit })]
          : [
              ...TASK_STATUSES.map((status) => daemon.call("task.list", { status, limit })),
              daemon.call("task.open", { limit: MOST_TASKS }),
            ],
      );
      // A task that moved between two of the reads is in both.
      const tasks = new Map(pages.flatMap((page) => page.tasks.map((task) => [task.id, task] as const)));
      return {
        tasks: [...tasks.values()].map((task) => withTitles(task)),
        more: limit < MOST_TASKS && pages.some((page) => "next" in page && page.next),
      };
    },
    touchedBy: anyOf("task.changed", "landing.changed", "pane.changed", ...HOLDS),
    patch(value, { event, payload }) {
      if (event !== "pane.changed" || !payload) return undefined;
      const { id, costUsd } = payload.pane;
      return { ...value, tasks: value.tasks.map((task) => (task.id === id ? { ...task, costUsd } : task)) };
    },
    restMs: 250,
  };
}

export interface OpenTask extends TaskDetail {
  /** The other task that keeps its work from being ready. */
  cause?: Related;
}

/** `prefix` may be the start of an id, as in an address that was typed. Events carry the whole. */
export function taskQuery(prefix: string): Query<OpenTask> {
  let id = prefix;
  let related: string[] | undefined;
  return {
    key: `task ${prefix}`,
    async read(daemon) {
      const { task } = await daemon.call("task.get", { id });
      const { notReady, partOf, subtasks = [], dependsOn } = task;
      id = task.id;
      const cause = notReady?.cause ? (await daemon.call("task.get", { id: notReady.cause })).task : undefined;
      related = [partOf, cause, ...subtasks, ...dependsOn].flatMap((other) => other?.id ?? []);
      if (notReady && cause) notReady.detail = notReady.detail.replace(`task ${cause.id}`, () => named(cause));
      return { ...withTitles(task), cause: cause && { ...cause, rejected: cause.notReady?.reason === "rejected" } };
    },
    touchedBy: (event) => {
      const { event: name, payload } = event;
      // Neither the whole id nor the related tasks are known before the first answer, and an event may overtake that.
      if (name === "task.changed" && (!related || payload?.task.parent === id)) return true;
      return (
        HOLDS.includes(name) ||
        concernsPane(id, event) ||
        [id, ...(related ?? [])].some((one) => concernsTask(one, event))
      );
    },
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
    touchedBy: (event) =>
      anyOf(
        "task.changed",
        "landing.changed",
        "staging.changed",
        "revision.marked",
        "schedule.fired",
        "report.cleared",
        ...HOLDS,
      )(event) ||
      // A failure has been dismissed.
      (event.event === "pane.changed" && event.payload?.pane.state === "error"),
    restMs: 500,
  };
}
