import { approvalActions, taskActions } from "../../dashboard/actions.ts";
import { boardOf } from "../../dashboard/board.ts";
import { type TaskPage, tasksQuery } from "../../dashboard/queries.ts";
import { taskStanding, taskState } from "../../dashboard/wording.ts";
import { formatCost } from "../../protocol/wording.ts";
import type { Tab } from "./tab.ts";

export const tasksTab: Tab<TaskPage> = {
  name: "Tasks",
  columns: [
    { title: "ID", from: 100 },
    { title: "STATUS", width: 24 },
    { title: "TITLE", share: 1 },
    { title: "WHY", share: 1, from: 120 },
    { title: "AGE", right: true },
    { title: "COST", right: true },
  ],
  empty: "No tasks yet. Press c to submit one.",
  query: tasksQuery,
  searches: true,
  rows({ panes, approvals, distance }, { tasks }) {
    const needy = new Set(panes.value?.flatMap(({ id, needsAttention }) => (needsAttention ? id : [])));
    const asked = Map.groupBy(approvals.value ?? [], ({ taskId }) => taskId);
    return boardOf(tasks)
      .flatMap(([, lane]) => lane)
      .map((task) => {
        const why = { text: taskStanding(task) ?? "", tone: "quiet" as const };
        const approval = asked.get(task.id)?.[0];
        return {
          id: task.id,
          opens: task.id,
          needsAttention: needy.has(task.id) || !!approval,
          cells: [
            { text: task.id, tone: "quiet" },
            taskState(task),
            { text: task.title },
            why,
            { text: distance(task.createdAt) },
            { text: formatCost(task.costUsd) },
          ],
          about: () => [{ text: [task.title, task.agent ?? task.worker, task.id].filter(Boolean).join(" · ") }, why],
          actions: () => [...(approval ? approvalActions(approval) : []), ...taskActions(task)],
        };
      });
  },
};
