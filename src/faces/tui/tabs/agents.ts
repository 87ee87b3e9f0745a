import { formatCost } from "../../../ground/protocol/wording.ts";
import { approvalActions, dismissAll, paneActions } from "../../dashboard/actions.ts";
import { looseHoldUps } from "../../dashboard/hold-ups.ts";
import { paneActivity, paneState } from "../../dashboard/wording.ts";
import { aboutApproval } from "./approvals.ts";
import type { Row, Tab } from "./tab.ts";

export const agentsTab: Tab = {
  name: "Agents",
  columns: [
    { title: "STATE", width: 22 },
    { title: "TITLE", share: 5 },
    { title: "NOW", share: 3 },
    { title: "AGENT", width: 14, from: 100 },
    { title: "AGE", right: true },
    { title: "COST", right: true },
  ],
  empty: "No agent has run yet. Press c to give one a task.",
  rows({ status, panes, approvals, distance }) {
    const asked = Map.groupBy(approvals.value ?? [], ({ taskId }) => taskId);
    const held = looseHoldUps(status.value).map(
      ({ id, kind, text, passes, actions = [] }): Row => ({
        id,
        needsAttention: !passes,
        cells: [{ text: kind, tone: "warning" }, { text }],
        about: () => [{ text }],
        actions: () => actions,
      }),
    );
    const rows = panes.value?.map((pane): Row => {
      const approval = asked.get(pane.id)?.[0];
      const activity = { text: paneActivity(pane, approval) ?? "", tone: "quiet" as const };
      return {
        id: pane.id,
        opens: pane.id,
        needsAttention: pane.needsAttention,
        cells: [
          paneState(pane),
          { text: pane.title },
          activity,
          { text: pane.agent },
          { text: distance(pane.startedAt) },
          { text: pane.terminal ? "" : formatCost(pane.costUsd) },
        ],
        about: () => [
          { text: `${pane.title} · ${pane.agent} · ${pane.id}` },
          ...(approval ? aboutApproval(approval) : [activity]),
        ],
        actions: () => [...(approval ? approvalActions(approval) : []), ...paneActions(pane)],
      };
    });
    return rows && [...held, ...rows];
  },
  actions: ({ panes }) => dismissAll(panes.value),
};
