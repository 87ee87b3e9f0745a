import type { Report, ReportItem } from "../../../../ground/protocol/methods/operations.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { itemNotes, reportGroups, reportTitle, reportWarnings } from "../../../../ground/protocol/report-wording.ts";
import { counted, formatChanges, formatCost } from "../../../../ground/protocol/wording.ts";
import type { Action } from "../../../dashboard/action.ts";
import { taskActions } from "../../../dashboard/actions.ts";
import { reportQuery, withTitles } from "../../../dashboard/queries.ts";
import { readersZone } from "../../../dashboard/schedules.ts";
import { taskState } from "../../../dashboard/wording.ts";
import { Buttons } from "../acting.tsx";
import { useParam } from "../address.ts";
import { useFeed, useOverview } from "../hooks.ts";
import { Badge, Choice, Distance, Empty, Figures, Notice, Page, Pending, Section, Text, taskHref } from "../parts.tsx";
import { ApprovalCards } from "./approvals.tsx";

const FIRST_SHOWN = 8;
const PERIODS: [string, string][] = [
  ["", "Since cleared"],
  ["12h", "12 hours"],
  ["24h", "24 hours"],
  ["7d", "7 days"],
];

/** It clears no further than the report on the screen reaches, so what ends meanwhile is in the next one. */
const clearAction = ({ until, finished }: Report): Action => ({
  key: "",
  label: "Clear",
  form: {
    title: "Clear the report",
    note: `${counted(finished.length, "finished task")}, dismissed failures and the spend so far leave it. Whatever still needs a decision stays.`,
  },
  run: (daemon) => daemon.call("report.clear", { until }).then(() => "Cleared the report."),
});

function Item({ item, acts }: { item: ReportItem; acts: boolean }) {
  const { landing } = item;
  const task = withTitles(item.task);
  const pane = useOverview().panes?.find(({ id }) => id === task.id);
  const standing = { ...task, landing };
  const facts = [
    task.repo?.split("/").at(-1),
    task.agent,
    task.changes?.files && formatChanges(task.changes),
    formatCost(task.costUsd),
  ];
  return (
    <li>
      <div class="row-main">
        <div class="row-title">
          <a href={taskHref(task.id)}>{plain(task.title)}</a> <Badge {...taskState(standing)} />
        </div>
        <p class="meta">
          {plain(facts.filter(Boolean).join(" · "))} · <Distance at={task.updatedAt} /> ago
        </p>
        {itemNotes({ ...item, task }).map((note) => (
          <Text key={note} text={note} />
        ))}
      </div>
      {acts && <Buttons actions={taskActions(standing, pane)} />}
    </li>
  );
}

function Items({ title, items, acts }: { title: string; items: ReportItem[]; acts: boolean }) {
  const [unfolded, setUnfolded] = useParam("all");
  const all = unfolded.split("|").includes(title);
  if (items.length === 0) return null;
  return (
    <ul class="card rows">
      {items.slice(0, all ? undefined : FIRST_SHOWN).map((item) => (
        <Item key={item.task.id} item={item} acts={acts} />
      ))}
      {!all && items.length > FIRST_SHOWN && (
        <li>
          <button type="button" class="link" onClick={() => setUnfolded(unfolded ? `${unfolded}|${title}` : title)}>
            Show {items.length - FIRST_SHOWN} more
          </button>
        </li>
      )}
    </ul>
  );
}

function Contents({ report }: { report: Report }) {
  const { approvals = [] } = useOverview();
  const asking = new Set(approvals.map(({ taskId }) => taskId));
  const lists = { ...report, needsYou: report.needsYou.filter(({ task }) => !asking.has(task.id)) };
  const sections = reportGroups(lists)
    .map((group) => ({ ...group, count: group.items.length + (group.key === "needsYou" ? approvals.length : 0) }))
    .filter(({ count }) => count > 0);
  return (
    <>
      <Figures
        figures={[
          ["Needs you", lists.needsYou.length + approvals.length, "warning"],
          ["Ready to land", report.ready.length, "good"],
          ["Failed", report.failed.length, "bad"],
          ["Running", report.running],
          ["Queued", report.queued],
          ["Spent", formatCost(report.spend.costUsd)],
        ]}
      />
      {sections.map(({ key, title, items, count }) => (
        <Section key={title} title={title} count={count}>
          {key === "needsYou" && <ApprovalCards approvals={approvals} />}
          <Items title={title} items={items} acts={key !== "finished"} />
        </Section>
      ))}
      {sections.length === 0 && (
        <Empty
          title={report.earlier ? "Nothing in this time" : report.cleared ? "Nothing new" : "Nothing to report yet"}
          command={'colibri intake-task --repo . --title "Fix the flaky test"'}
        >
          What finishes, fails or needs you shows up here. Queue work with New task, or from a shell:
        </Empty>
      )}
      {reportWarnings({ ...report, more: false }).map((text) => (
        <Notice key={text} text={text} />
      ))}
      {report.more && (
        <Notice text="Only the newest are listed and counted. Search Tasks for the others." tone="quiet" />
      )}
    </>
  );
}

export function ReportView() {
  const [since, setSince] = useParam("since");
  const { value: report, problem } = useFeed(reportQuery({ since: since || undefined, timezone: readersZone() }));
  return (
    <Page
      title="Morning report"
      about={report ? reportTitle({ ...report, since: report.since - (report.since % 60_000) }) : "\u00a0"}
      tools={
        <>
          <Choice label="Period" options={PERIODS} value={since} choose={setSince} />
          {report && !since && <Buttons actions={[clearAction(report)]} />}
        </>
      }
    >
      {report && !problem ? <Contents report={report} /> : <Pending problem={problem} />}
    </Page>
  );
}
