import type { ComponentType } from "preact";
import { AgentsView } from "./views/agents.tsx";
import { ApprovalsView } from "./views/approvals.tsx";
import { BoardView } from "./views/board.tsx";
import { CostView } from "./views/cost.tsx";
import { NodesView } from "./views/nodes.tsx";
import { ReportView } from "./views/report.tsx";
import { ReviewView } from "./views/review.tsx";
import { SchedulesView } from "./views/schedules.tsx";
import { StagingView } from "./views/staging.tsx";

/** The pages in the order of the menu. An icon is an outline on a square of 24. */
export const PAGES: { path: string; name: string; View: ComponentType; icon: string }[] = [
  {
    path: "",
    name: "Report",
    View: ReportView,
    icon: "M3 19h18M7 15a5 5 0 0 1 10 0M12 4v2M4.5 8l1.5 1.5M19.5 8L18 9.5",
  },
  { path: "review", name: "Review", View: ReviewView, icon: "M4 6l2 2 3-4M4 15l2 2 3-4M13 6h7M13 15h7M13 19h4" },
  { path: "staging", name: "Staging", View: StagingView, icon: "M12 3l9 5-9 5-9-5zM3 12.5l9 5 9-5M3 16.5l9 5 9-5" },
  { path: "agents", name: "Agents", View: AgentsView, icon: "M3 12h4l3-7 4 14 3-7h4" },
  { path: "tasks", name: "Tasks", View: BoardView, icon: "M4 4h6v16H4zM14 4h6v10h-6z" },
  {
    path: "approvals",
    name: "Approvals",
    View: ApprovalsView,
    icon: "M12 3l8 3v6c0 4-3 8-8 9-5-1-8-5-8-9V6zM9 12l2 2 4-4",
  },
  { path: "cost", name: "Cost", View: CostView, icon: "M5 20v-7M12 20V4M19 20V9" },
  { path: "schedules", name: "Schedules", View: SchedulesView, icon: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M12 7v5l3 2" },
  { path: "nodes", name: "Nodes", View: NodesView, icon: "M3 5h18v11H3zM8 20h8M12 16v4" },
];
