import { useMemo } from "preact/hooks";
import { matcherFor } from "../../../../ground/protocol/matching.ts";
import type { Approval } from "../../../../ground/protocol/methods/gate.ts";
import type { Pane } from "../../../../ground/protocol/pane.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { formatCost } from "../../../../ground/protocol/wording.ts";
import { approvalActions, dismissAll, paneActions } from "../../../dashboard/actions.ts";
import { paneActivity, paneState, workSummary } from "../../../dashboard/wording.ts";
import { Buttons } from "../acting.tsx";
import { useParam } from "../address.ts";
import { useOverview } from "../hooks.ts";
import { Badge, Distance, Empty, Page, Pending, Search, Section, Text, taskHref } from "../parts.tsx";

const GROUPS = ["Needs you", "At work", "Resting", "Ended"] as const;

function groupOf({ needsAttention, state }: Pane): (typeof GROUPS)[number] {
  if (needsAttention) return "Needs you";
  return state === "working" ? "At work" : state === "idle" ? "Resting" : "Ended";
}

/** Of 200 rows, an event redraws only its own. */
function PaneRow({ pane, approval }: { pane: Pane; approval?: Approval }) {
  return useMemo(
    () => (
      <li class="pane">
        <div class="row-main">
          <div class="row-title">
            <a href={taskHref(pane.id)}>{plain(pane.title)}</a> <Badge {...paneState(pane)} />
          </div>
          {pane.reason === "question" ? (
            <Text text={pane.detail ?? ""} />
          ) : (
            <p class="activity">{plain(paneActivity(pane, approval) ?? "")}</p>
          )}
        </div>
        {pane.needsAttention && (
          <Buttons actions={approval ? approvalActions(approval).slice(0, 2) : paneActions(pane)} />
        )}
        <p class="meta">
          <span>{plain(pane.agent)}</span>
          <Distance at={pane.startedAt} />
          <span>{pane.terminal ?? formatCost(pane.costUsd)}</span>
        </p>
      </li>
    ),
    [pane, approval],
  );
}

export function AgentsView() {
  const { status, panes, approvals = [] } = useOverview();
  const [search, setSearch] = useParam("q");
  const matches = matcherFor(search);
  const found = panes?.filter(({ id, title, agent, tool }) => !search || matches([id, title, agent, tool].join(" ")));
  const groups = Map.groupBy(found ?? [], groupOf);
  const asked = Map.groupBy(approvals, ({ taskId }) => taskId);
  return (
    <Page
      title="Agents"
      about={status && workSummary(status)}
      tools={
        <>
          <Search label="Search agents" text={search} search={setSearch} />
          <Buttons actions={dismissAll(found)} />
        </>
      }
    >
      {!found && <Pending />}
      {GROUPS.filter((name) => groups.has(name)).map((name) => (
        <Section key={name} title={name} count={groups.get(name)?.length}>
          <ul class="card rows">
            {groups.get(name)?.map((pane) => (
              <PaneRow key={pane.id} pane={pane} approval={asked.get(pane.id)?.[0]} />
            ))}
          </ul>
        </Section>
      ))}
      {found?.length === 0 &&
        (search ? (
          <Empty title="Nothing matches">Agents that ended some time ago are under Tasks.</Empty>
        ) : (
          <Empty title="No agent has run yet" command={status?.agents.length ? undefined : "colibri init"}>
            Each agent at work gets a line here, with what it is doing now.
            {status?.agents.length ? " Give one a task with New task." : " None is configured. To find yours:"}
          </Empty>
        ))}
    </Page>
  );
}
