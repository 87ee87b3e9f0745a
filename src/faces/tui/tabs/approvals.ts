import { clipEnd } from "../../../ground/protocol/clip.ts";
import type { Approval } from "../../../ground/protocol/methods/gate.ts";
import { approvalActions } from "../../dashboard/actions.ts";
import { callLine } from "../../dashboard/held-call.ts";
import { approvalEffects, askerOf, type Phrase } from "../../dashboard/wording.ts";
import type { Tab } from "./tab.ts";

const PREVIEW_LENGTH = 300;

export const aboutApproval = (approval: Approval): Phrase[] => [
  { text: `${approval.tool}: ${clipEnd(callLine(approval), PREVIEW_LENGTH)}`, tone: "warning" },
  { text: `${approvalEffects(approval).join("; ")} (${approval.rule})`, tone: "quiet" },
];

export const approvalsTab: Tab = {
  name: "Approvals",
  columns: [
    { title: "FOR", share: 2 },
    { title: "WOULD RUN", share: 3 },
    { title: "HELD BY", width: 20 },
    { title: "AGE", right: true },
  ],
  empty: "Nothing waits for your answer.",
  rows: ({ approvals, panes, distance }) =>
    approvals.value?.map((approval) => ({
      id: approval.id,
      opens: approval.taskId,
      needsAttention: true,
      cells: [
        { text: askerOf(approval, panes.value) },
        { text: clipEnd(callLine(approval), PREVIEW_LENGTH) },
        { text: approval.rule, tone: "warning" },
        { text: distance(approval.openedAt) },
      ],
      about: () => aboutApproval(approval),
      actions: () => approvalActions(approval),
    })),
};
