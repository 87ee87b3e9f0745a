import { hostname } from "node:os";
import { randomId } from "../../ground/host/ids.ts";
import type { StoredEvent } from "../../ground/ledger/chain.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import { clipEnd } from "../../ground/protocol/clip.ts";
import type { EventPayloads } from "../../ground/protocol/events.ts";
import { evidenceLine } from "../../ground/protocol/evidence-wording.ts";
import type { Notice } from "../../ground/protocol/notice.ts";
import { plain } from "../../ground/protocol/plain-text.ts";
import { reviewLines } from "../../ground/protocol/review-wording.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import { closingOf, formatStatus, shortfallOf } from "../../ground/protocol/wording.ts";
import type { Cost } from "../cost/cost.ts";
import { openApprovals } from "../gate/approvals.ts";
import { needsOperator, nextCommand } from "../report/next-command.ts";
import { isApart } from "../tasks/candidates.ts";
import { isErrand } from "../tasks/errands.ts";
import { findTask, workOf } from "../tasks/row.ts";

const TEXT_LENGTH = 1000;
const ID_LENGTH = 20;

type News = Omit<Notice, "id" | "at" | "host">;

/** What an event says about one subject. With no `state`, the subject needs no attention now. */
interface Sighting {
  subject: string;
  state?: string;
  news(): News | undefined;
}

export function noticeOf(news: News, at: number): Notice {
  return { id: randomId(ID_LENGTH), at, host: hostname(), ...news, text: clipEnd(plain(news.text), TEXT_LENGTH) };
}

function sightTask(cost: Cost, { task }: EventPayloads["task.changed"]): Sighting {
  const { id, status, title } = task;
  const reason = task.reason ?? shortfallOf(task);
  const detail = [
    task.detail,
    ...(isFinished(status)
      ? [closingOf(task)?.summary, ...reviewLines(task.revision?.review, 1), evidenceLine(task.revision)]
      : []),
  ]
    .filter(Boolean)
    .join(" ");
  const kind =
    needsOperator(task) || (status === "done" && reason)
      ? "blocked"
      : status === "failed" || status === "done"
        ? status
        : undefined;
  return {
    subject: id,
    state: kind && `${kind}:${reason ?? ""}`,
    news() {
      const row = findTask(cost.tasks.ledger, id);
      if (!kind || isErrand(row) || isApart(row) || workOf(row).rejected) return undefined;
      const text = `Task ${id} ${formatStatus(task)}: ${clipEnd(title, TEXT_LENGTH / 4)}${detail ? `. ${detail}` : ""}`;
      return { kind, text, taskId: id, reason, next: nextCommand(cost, row, task) };
    },
  };
}

function sightPane({ pane: { id, title, stalled } }: EventPayloads["pane.changed"]): Sighting {
  return {
    subject: `pane:${id}`,
    state: stalled ? "stalled" : undefined,
    news: () => ({
      kind: "stalled",
      text: `Task ${id} has gone silent: ${title}`,
      taskId: id,
      next: `colibri logs ${id}`,
    }),
  };
}

interface Findings {
  notices: Notice[];
  /** The new state of each subject that changed. */
  states: Map<string, string | undefined>;
}

const ASKING = "blocked:approval";
const ASKED = "asked:";

/**
 * The state of a task whose agent carries on past an approval that the operator has been told of. Waiting for the same
 * one again is then no news.
 */
function openSince(reader: Reader, taskId: string, at: number): string | undefined {
  const [oldest] = openApprovals(reader, taskId);
  return oldest && oldest.opened_at <= at ? ASKED + oldest.id : undefined;
}

/** The changes of state among some events, against what the operator was last told. It writes nothing. */
export function findChanges(cost: Cost, events: StoredEvent[]): Findings {
  const reader = cost.tasks.ledger;
  const notices: Notice[] = [];
  const states: Findings["states"] = new Map();
  const stateOf = (subject: string): string | undefined =>
    states.has(subject)
      ? states.get(subject)
      : reader.get<{ state: string }>("SELECT state FROM noticed WHERE subject = ?", subject)?.state;

  for (const { name, at, payload } of events) {
    if (payload === null) continue;
    if (name === "alert") {
      const { topic, text }: EventPayloads["alert"] = JSON.parse(payload);
      notices.push(noticeOf({ kind: "alert", text, reason: topic }, at));
    } else if (name === "task.changed" || name === "pane.changed") {
      const sighting = name === "task.changed" ? sightTask(cost, JSON.parse(payload)) : sightPane(JSON.parse(payload));
      const { subject } = sighting;
      const before = stateOf(subject);
      const asked = (before === ASKING || before?.startsWith(ASKED)) && openSince(reader, subject, at);
      const state = sighting.state ?? (asked || undefined);
      if (state === before) continue;
      states.set(subject, state);
      const news = sighting.state && !(state === ASKING && asked && asked === before) && sighting.news();
      if (news) notices.push(noticeOf(news, at));
    }
  }
  return { notices, states };
}
