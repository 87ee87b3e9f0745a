import { formatTime } from "../config/time.ts";
import { choiceLine } from "./candidate-wording.ts";
import { clipEnd } from "./clip.ts";
import { evidenceLine } from "./evidence-wording.ts";
import type { Report, ReportItem } from "./methods/operations.ts";
import type { Staging } from "./methods/work.ts";
import { plain } from "./plain-text.ts";
import { escalationLine, reviewLines } from "./review-wording.ts";
import type { NotReadyReason } from "./revision.ts";
import { isFinished } from "./statuses.ts";
import type { Task } from "./task.ts";
import { closingOf, counted, formatChanges, formatCost, formatStatus } from "./wording.ts";

/** A report's lists in the order in which they are read. */
const REPORT_SECTIONS = [
  ["needsYou", "Needs you"],
  ["ready", "Ready to land"],
  ["failed", "Failed"],
  ["finished", "Finished"],
  ["waiting", "Waiting"],
] as const;

const READY_GROUPS = { proven: "proven", passes: "passes", other: "accepted by you" };

type SectionKey = (typeof REPORT_SECTIONS)[number][0];

/** The sections, with the work that is ready grouped by grade. */
export function reportGroups(report: Report): { key: SectionKey; title: string; items: ReportItem[] }[] {
  const ready = Map.groupBy(report.ready, ({ task: { revision } }): string =>
    revision?.grade === "proven" || revision?.grade === "passes" ? revision.grade : "other",
  );
  return REPORT_SECTIONS.flatMap(
    ([key, title]): ReturnType<typeof reportGroups> =>
      key === "ready"
        ? Object.entries(READY_GROUPS).map(([grade, words]) => ({
            key,
            title: `${title}: ${words}`,
            items: ready.get(grade) ?? [],
          }))
        : [{ key, title, items: report[key] }],
  );
}

export function reportTitle({ since, timezone }: Report): string {
  return `Since ${formatTime(since, timezone)}`;
}

export function reportSummary(report: Report): string {
  const { costUsd, unpricedTokens } = report.spend;
  const counts = [
    ...REPORT_SECTIONS.map(([key, title]) => [report[key].length, title.toLowerCase()] as const),
    [report.running, "running"] as const,
    [report.queued, "queued"] as const,
  ].flatMap(([count, what]) => (count === 0 ? [] : `${count} ${count > 1 ? what.replace("needs", "need") : what}`));
  const unpriced = unpricedTokens > 0 ? `${counted(unpricedTokens, "token")} with no known price` : "";
  const spent = [costUsd !== null && formatCost(costUsd), unpriced].filter(Boolean).join(", and ");
  const nothing = report.earlier ? "Nothing finished in this time" : "Nothing finished, and nothing waits";
  return `${counts.join(", ") || nothing}. Spent ${spent || formatCost(0)}.`;
}

function checkOf({ task, check }: ReportItem): string | undefined {
  if (!check) return task.result === "unchecked" ? "no check" : undefined;
  if (check.exitCode === 0) return "check passed";
  if (check.evidence?.ending === "hung") return "check hung";
  return `check failed with exit code ${check.exitCode}${check.failsOnBase ? ", as on the base" : ""}`;
}

/** Status, diff size, check and cost, on one line. Like all wording here, it is not yet escaped for any medium. */
export function itemFacts(item: ReportItem): string {
  const { task } = item;
  const status = formatStatus(task).replace(/ \((un)?checked\)$/, "");
  const changes = task.changes?.files ? formatChanges(task.changes) : undefined;
  return [status, changes, checkOf(item), formatCost(task.costUsd)].filter(Boolean).join(" · ");
}

/** Why a task that is done is not ready, unless its status says so already. */
export function whyNotReady({ notReady }: Task): string | undefined {
  return notReady?.reason === "no_changes" ? undefined : notReady?.detail;
}

/** What a task's agent said of the work that it last handed in. */
export function summaryOf(task: Task): string | undefined {
  const closing = isFinished(task.status) ? closingOf(task) : undefined;
  if (!closing) return undefined;
  if (!closing.stated)
    return `Its agent gave no closing statement${closing.summary ? `. Its last message: ${closing.summary}` : "."}`;
  const outcome =
    task.status === "done" || closing.outcome === "finished" ? "" : ` (${closing.outcome.replace("_", " ")})`;
  return closing.summary ? `Its agent says${outcome}: ${closing.summary}` : undefined;
}

export const wishLine = (wish: string): string => `It wished to run: ${clipEnd(wish.replace(/\s*\n\s*/g, " "), 300)}`;

/** The evidence or the review says more of these. */
const TOLD_IN_FULL: (NotReadyReason | undefined)[] = ["altered", "disputed", "unreviewed"];

/** How a task's last landing stands. A refusal is told as past, since its cause may have gone, and gives way to a rejection. */
export function landingLine({ landing, notReady }: Pick<Task, "landing" | "notReady">): string | undefined {
  if (landing?.state !== "refused") return landing && (landing.detail ?? `Being landed on ${landing.target}.`);
  const isOvertaken = notReady?.reason === "rejected" || notReady?.reason === "held_back";
  return isOvertaken ? undefined : `Its last landing was refused: ${landing.detail}`;
}

export function itemNotes({ task, check, landing, wishes = [] }: ReportItem): string[] {
  const isToldByLanding = landing?.detail && landing.state !== "refused";
  // What the evidence says more exactly is left out.
  const namesFailures = check?.evidence?.newlyFail ?? check?.evidence?.inherited;
  if (task.notReady?.reason === "pull_stuck") return [task.notReady.detail];
  return [
    !(namesFailures && task.reason === "verify_failed") && task.detail,
    task.status === "done" && !isToldByLanding && !TOLD_IN_FULL.includes(task.notReady?.reason) && whyNotReady(task),
    isFinished(task.status) && evidenceLine(task.revision),
    choiceLine(task),
    ...(task.escalations ?? []).map(escalationLine),
    ...reviewLines(task.revision?.review),
    summaryOf(task),
    ...wishes.map(wishLine),
    !namesFailures && check?.output,
    landingLine({ ...task, landing }),
  ].filter((note): note is string => !!note);
}

function earlierWork({ ready, failed, since }: NonNullable<Report["earlier"]>): string {
  const counts = [ready > 0 && `${ready} ready to land`, failed > 0 && `${failed} failed`].filter(Boolean);
  return `From before this time: ${counts.join(", ")}. See: colibri report --since ${since}`;
}

export function stagingLine({ repo, branch, state, tasks, detail }: Staging): string {
  const standing = {
    green: `has ${counted(tasks.length, "task")}, and passes`,
    checking: "is being checked",
    stuck: "is stuck",
  };
  return [`${branch} in ${repo} ${standing[state]}.`, detail].filter(Boolean).join(" ");
}

/** What the lists leave out, and what went wrong outside any one task. */
export function reportWarnings({
  staging,
  earlier,
  notRun,
  unroutable,
  undelivered,
  more,
  timezone,
}: Report): string[] {
  const bySchedule = Map.groupBy(notRun, ({ schedule, outcome }) => `${schedule} ${outcome}`);
  return [
    ...staging.map(stagingLine),
    ...(earlier ? [earlierWork(earlier)] : []),
    ...unroutable.map((why) => `Some queued tasks cannot start. ${why}`),
    ...[...bySchedule].map(([what, firings]) => {
      const times = firings.reduce((sum, { count }) => sum + count, 0);
      const from = formatTime(firings.at(-1)?.dueAt ?? 0, timezone);
      return `Schedule ${what} ${counted(times, "time")}, from ${from}. ${firings[0]?.detail}`;
    }),
    ...undelivered.map(
      ({ destination, notices, problem }) => `${counted(notices, "notice")} did not reach ${destination}: ${problem}`,
    ),
    ...(more ? ["There is more than is shown. Raise --limit, or give a later --since."] : []),
  ];
}

/** Keeps text from becoming markup, a link, an image or a mention. */
const inert = (text: string): string =>
  plain(text)
    .replace(/[\\`*_[\]<>#|~&!$@]|:(?=\/\/)|(?<=www)\./gi, "\\$&")
    .replace(/^(\s*\d*)([-+.)=])/, "$1\\$2")
    .trimStart();

/** A command may hold a path, and that a backtick. */
const codeSpan = (text: string): string => (/[`\p{Cc}]/u.test(text) ? inert(text) : `\`${text}\``);

export function reportMarkdown(report: Report): string {
  const entry = (item: ReportItem): string =>
    [
      `- **${inert(item.task.title).trimEnd()}** (\`${item.task.id}\`): ${inert(itemFacts(item))}`,
      ...itemNotes(item).map((note) => `  - ${inert(note.replace(/\s*\n\s*/g, " "))}`),
      ...(item.next ? [`  - Next: ${codeSpan(item.next)}`] : []),
    ].join("\n");
  const section = (title: string, lines: string[]): string[] =>
    lines.length === 0 ? [] : [`## ${title}`, lines.join("\n")];
  return [
    `# ${reportTitle(report)}`,
    inert(reportSummary(report)),
    ...reportGroups(report).flatMap(({ title, items }) => section(title, items.map(entry))),
    ...section(
      "Also",
      reportWarnings(report).map((warning) => `- ${inert(warning)}`),
    ),
  ].join("\n\n");
}
