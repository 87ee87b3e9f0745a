import type { Report, ReportItem } from "../../../../ground/protocol/methods/operations.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import {
  itemNotes,
  reportGroups,
  reportTitle,
  reportWarnings,
  stagingLine,
} from "../../../../ground/protocol/report-wording.ts";
import { counted, formatChanges, formatCost } from "../../../../ground/protocol/wording.ts";
import type { Action } from "../../../dashboard/action.ts";
import { taskActions } from "../../../dashboard/actions.ts";
import { reportQuery, withTitles } from "../../../dashboard/queries.ts";
import { readersZone } from "../../../dashboard/schedules.ts";
import { taskState } from "../../../dashboard/wording.ts";
import { Buttons } from "../acting.tsx";
import { setParams, useParam } from "../address.ts";
import { notes } from "../diff/watching.ts";
import { useFeed, useOverview } from "../hooks.ts";
import { Badge, Choice, Distance, Empty, Figures, Notice, Page, Pending, Section, Text, taskHref } from "../parts.tsx";
import { ApprovalCards } from "./approvals.tsx";

const FIRST_SHOWN = 8;
const MOST_LISTED = 5000;
const STAGING_TONES = { green: "good", checking: "busy", stuck: "warning" } as const;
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
      {acts && <Buttons actions={taskActions(standing, notes, pane)} />}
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
  const { earlier } = report;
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
          {key !== "finished" && key !== "waiting" && items[0] && (
            <p class="meta">
              <a href={`#/review?task=${items[0].task.id}`}>Go through these at the review desk</a>
            </p>
          )}
          {key === "needsYou" && <ApprovalCards approvals={approvals} />}
          <Items title={title} items={items} acts={key !== "finished"} />
        </Section>
      ))}
      {sections.length === 0 && (
        <Empty
          title={earlier ? "Nothing in this time" : report.cleared ? "Nothing new" : "Nothing to report yet"}
          command={'colibri intake-task --repo . --title "Fix the flaky test"'}
        >
          What finishes, fails or needs you shows up here. Queue work with New task, or from a shell:
        </Empty>
      )}
      {report.staging.map((staging) => (
        <Notice key={staging.repo + staging.branch} text={stagingLine(staging)} tone={STAGING_TONES[staging.state]} />
      ))}
      {reportWarnings({ ...report, staging: [], earlier: undefined, more: false }).map((text) => (
        <Notice key={text} text={text} />
      ))}
      {earlier && (
        <div class="notice hold-up warning">
          <Text text={`From before this time: ${earlier.ready} ready to land, ${earlier.failed} failed.`} />
          <button type="button" onClick={() => setParams({ since: earlier.since })}>
            Show them
          </button>
        </div>
      )}
      {report.more && (
        <div class="notice hold-up quiet">
          <Text text="Only the newest are listed and counted." />
          <button type="button" onClick={() => setParams({ limit: String(MOST_LISTED) })}>
            List up to {MOST_LISTED.toLocaleString("en")} of each
          </button>
        </div>
      )}
    </>
  );
}

export function ReportView() {
  const [since, setSince] = useParam("since");
  const { value: report, problem } = useFeed(
    reportQuery({
      since: since || undefined,
      limit: Number(useParam("limit")[0]) || undefined,
      timezone: readersZone(),
    }),
  );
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
