import { formatCost } from "../../../ground/protocol/wording.ts";
import { approvalActions, taskActions } from "../../dashboard/actions.ts";
import { boardOf } from "../../dashboard/board.ts";
import { type TaskPage, tasksQuery } from "../../dashboard/queries.ts";
import { paneActivity, taskStanding, taskState } from "../../dashboard/wording.ts";
import type { Tab } from "./tab.ts";

export const tasksTab: Tab<TaskPage> = {
  name: "Tasks",
  columns: [
    { title: "ID", from: 100 },
    { title: "STATUS", width: 24 },
    { title: "TITLE", share: 1 },
    { title: "NOW", share: 1, from: 120 },
    { title: "AGE", right: true },
    { title: "COST", right: true },
  ],
  empty: "No tasks yet. Press c to submit one.",
  query: tasksQuery,
  searches: true,
  rows({ panes, approvals, distance, notes }, { tasks }) {
    const paneOf = new Map(panes.value?.map((pane) => [pane.id, pane]));
    const asked = Map.groupBy(approvals.value ?? [], ({ taskId }) => taskId);
    return boardOf(tasks)
      .flatMap(([, lane]) => lane)
      .map((task) => {
        const pane = paneOf.get(task.id);
        const approval = asked.get(task.id)?.[0];
        const activity = pane && (pane.live || approval) ? paneActivity(pane, approval) : undefined;
        const why = { text: activity ?? taskStanding(task) ?? "", tone: "quiet" as const };
        return {
          id: task.id,
          opens: task.id,
          needsAttention: pane?.needsAttention || !!approval,
          cells: [
            { text: task.id, tone: "quiet" },
            taskState(task),
            { text: task.title },
            why,
            { text: distance(task.createdAt) },
            { text: formatCost(task.costUsd) },
          ],
          about: () => [{ text: [task.title, task.agent ?? task.worker, task.id].filter(Boolean).join(" · ") }, why],
          actions: () => [...(approval ? approvalActions(approval) : []), ...taskActions(task, notes, pane)],
        };
      });
  },
};
