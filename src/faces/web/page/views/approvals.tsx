import { useEffect, useState } from "preact/hooks";
import type { Approval } from "../../../../ground/protocol/methods/gate.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { SETTLING_MS } from "../../../dashboard/action.ts";
import { approvalActions } from "../../../dashboard/actions.ts";
import { askerOf } from "../../../dashboard/wording.ts";
import { Buttons, HeldCall } from "../acting.tsx";
import { useOverview } from "../hooks.ts";
import { Distance, Empty, Page, Pending, taskHref } from "../parts.tsx";

/** Its buttons rest for a moment after it has come or moved, so that a click meant for another cannot answer it. */
function ApprovalCard({ approval, place, title }: { approval: Approval; place: number; title?: string }) {
  const { panes } = useOverview();
  const [settledAt, settle] = useState<number>();
  useEffect(() => {
    const timer = setTimeout(() => settle(place), SETTLING_MS);
    return () => clearTimeout(timer);
  }, [place]);
  const { taskId, openedAt, expiresAt } = approval;
  const asker = plain(askerOf(approval, panes));
  // The card already shows all that the form would.
  const actions = approvalActions(approval).map((one) => (one.key === "y" ? { ...one, form: undefined } : one));
  return (
    <article class="card approval">
      <header>
        <h2>{title ?? (taskId ? <a href={taskHref(taskId)}>{asker}</a> : asker)}</h2>
        <p class="meta">
          Asked <Distance at={openedAt} /> ago · expires in <Distance at={expiresAt} />
        </p>
      </header>
      <HeldCall approval={approval} />
      <Buttons actions={actions} disabled={settledAt !== place} />
    </article>
  );
}

export const ApprovalCards = ({ approvals, title }: { approvals: Approval[]; title?: string }) => (
  <>
    {approvals.map((approval, place) => (
      <ApprovalCard key={approval.id} approval={approval} place={place} title={title} />
    ))}
  </>
);

export function ApprovalsView() {
  const { approvals } = useOverview();
  return (
    <Page title="Approvals" about="What the gate holds for you, oldest first">
      {approvals ? <ApprovalCards approvals={approvals} /> : <Pending />}
      {approvals?.length === 0 && (
        <Empty title="Nothing waits for your answer">
          When an agent wants a new host, a push or anything else that policy does not allow outright, it appears here.
        </Empty>
      )}
    </Page>
  );
}
