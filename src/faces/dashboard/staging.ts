import type { TargetOverview } from "../../ground/protocol/methods/reading.ts";
import type { Staging } from "../../ground/protocol/methods/work.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import { type Phrase, whyOf } from "./wording.ts";

export type StagingItem = TargetOverview["tasks"][number];

export const STAGING_STATES: Record<Staging["state"], Phrase> = {
  green: { text: "passes together", tone: "good" },
  checking: { text: "being checked", tone: "busy" },
  stuck: { text: "stuck", tone: "bad" },
};

const STAGING_GROUPS = {
  back: "Sent back",
  queued: "Clashes, and goes back in its turn",
  clashing: "Clashes, and waits for you",
  landing: "Landing",
  staged: "Staged, in the order in which they land",
  ready: "Ready, and not staged",
  other: "Not ready",
};

function groupOf({ task }: StagingItem, staging?: Staging): keyof typeof STAGING_GROUPS {
  const reason = task.notReady?.reason;
  if (task.ready) return staging?.tasks.includes(task.id) ? "staged" : "ready";
  if (reason === "landing") return "landing";
  if (reason === "clash_queued") return "queued";
  if (reason === "clash") return "clashing";
  return !isFinished(task.status) && reason === "unfinished" ? "back" : "other";
}

/** Why it is not in staging, or what it has been through on the way there. */
export function notesOn({ task, clashes }: StagingItem): Phrase[] {
  const { revision, notReady, landing, status } = task;
  const history = clashes.map(
    ({ revision: number, detail }): Phrase =>
      number === revision?.number
        ? { text: detail, tone: "warning" }
        : { text: `Revision ${number} went back. ${detail}`, tone: "quiet" },
  );
  if (landing?.state === "refused") return [{ text: whyOf(task) ?? "", tone: "bad" }, ...history];
  if (task.ready || history.at(-1)?.tone === "warning") return history;
  if (isFinished(status) || notReady?.reason !== "unfinished")
    return [{ text: task.detail ?? notReady?.detail ?? "" }, ...history];
  if (revision?.review?.verdict === "objected") return [{ text: `Its reviewer objected: ${revision.review.summary}` }];
  return [
    {
      text:
        revision?.evidence && revision.evidence.ending !== "passed" ? "Its check failed." : "It was asked for changes.",
    },
  ];
}

/** A target's work under its headings, with what needs a look first. */
export function stagingGroups({ tasks, staging }: TargetOverview): { title: string; items: StagingItem[] }[] {
  const groups = Map.groupBy(tasks, (item): string => groupOf(item, staging));
  const place = ({ task }: StagingItem): number => staging?.tasks.indexOf(task.id) ?? 0;
  groups.get("staged")?.sort((a, b) => place(a) - place(b));
  return Object.entries(STAGING_GROUPS).flatMap(([group, title]) => {
    const items = groups.get(group);
    return items ? [{ title, items }] : [];
  });
}
