import { checkChangeLine, evidenceLine, markLine, testLists } from "../../../../ground/protocol/evidence-wording.ts";
import { plain, plainLines } from "../../../../ground/protocol/plain-text.ts";
import { summaryOf, whyNotReady } from "../../../../ground/protocol/report-wording.ts";
import type { Finding } from "../../../../ground/protocol/review.ts";
import {
  escalationLine,
  findingLine,
  REVIEW_VERDICTS,
  reviewLine,
  testLine,
} from "../../../../ground/protocol/review-wording.ts";
import { isFinished } from "../../../../ground/protocol/statuses.ts";
import type { Task, TaskDetail, TaskStatus } from "../../../../ground/protocol/task.ts";
import { formatChanges, formatCost, formatDuration, formatStatus } from "../../../../ground/protocol/wording.ts";
import { type Field, fields, table } from "../../layout.ts";
import { bold, cyan, dim, green, red, yellow } from "../../output.ts";

const COLOURS: Record<TaskStatus, (text: string) => string> = {
  queued: (text) => text,
  claimed: cyan,
  started: cyan,
  waiting: yellow,
  done: green,
  failed: red,
  cancelled: dim,
};

const MOST_LISTED = 20;

const statusOf = (task: Task): string => COLOURS[task.status](plain(formatStatus(task)));

/** One line on where a task stands, and below it why, if there is more to say. */
export function taskLine(task: Task): string {
  const why = task.detail ? `\n${plainLines(task.detail).replace(/^/gm, "  ")}` : "";
  return `${bold(task.id)} ${statusOf(task)}  ${plain(task.title)}${why}`;
}

export function taskTable(tasks: Task[]): string {
  const rows = tasks.map((task) => [
    task.id,
    statusOf(task),
    plain(task.agent ?? task.worker ?? ""),
    formatCost(task.costUsd),
    formatDuration(Date.now() - task.createdAt),
    plain(task.title),
  ]);
  return table(["ID", "STATUS", "AGENT", "COST", "AGE", "TITLE"], rows);
}

export function readiness(task: Task): string | undefined {
  if (task.ready) return `Ready to land${task.target ? ` on ${task.target}` : ""}.`;
  return task.status === "done" || task.notReady?.reason === "rejected" ? whyNotReady(task) : undefined;
}

function revisionLine({
  number,
  by,
  outcome,
  grade,
  check,
  changes,
  accepted,
  review,
}: NonNullable<TaskDetail["revisions"]>[number]): string {
  const maker = { agent: outcome.replace("_", " "), command: "", operator: "your commits", colibri: "carried over" }[
    by
  ];
  const facts = [
    maker,
    formatChanges(changes),
    check?.exitCode ? "check failed" : grade,
    review && REVIEW_VERDICTS[review.verdict],
    accepted && "accepted",
  ];
  return `${number}: ${facts.filter(Boolean).join(" · ")}`;
}

const answerIn = ({ revision }: Pick<Task, "revision">): string | undefined =>
  revision?.review?.verdict === "objected" ? revision.review.answer : undefined;

/** The newest review with all its findings, and the author's side of any dispute. */
export function reviewFields({ revision }: Task): Field[] {
  const review = revision?.review;
  if (!review) return [];
  const findingField = (finding: Finding): Field => {
    const { blocking, test } = finding;
    const line = plainLines(findingLine(finding));
    const backing = test ? [plainLines(testLine(test)), dim(plainLines(test.patch?.trimEnd() ?? ""))] : [];
    return ["", [blocking ? yellow(line) : line, ...backing].join("\n").trimEnd()];
  };
  return [
    ["Review", plainLines(reviewLine(review))],
    ...review.findings.map(findingField),
    ["Answer", plainLines(answerIn({ revision }) ?? "")],
  ];
}

/** What came of a task. */
export function outcomeFields(task: Task): Field[] {
  return [
    ["Choice", plain(task.choice?.why ?? "")],
    // In a dispute the summary comes after the review, as its answer.
    ["Summary", !answerIn(task) && plainLines(summaryOf(task) ?? "")],
    ["Evidence", isFinished(task.status) && plain(evidenceLine(task.revision) ?? "")],
    ...reviewFields(task),
    ...(task.escalations ?? []).map((one): Field => ["Escalated", plain(`${escalationLine(one)} ${one.detail}`)]),
    ["Standing", plainLines(readiness(task) ?? "")],
    ["Branch", task.branch && plain(task.branch)],
    ["Changes", task.changes && formatChanges(task.changes)],
    ["Exit code", task.exitCode?.toString()],
    ["Cost", formatCost(task.costUsd)],
  ];
}

function checkFields({ check, verify }: TaskDetail): Field[] {
  if (!check) return [["Check", verify && plain(verify)]];
  if (check.exitCode === 0) return [["Check", `${plain(check.command)}: ${green("passed")}`]];
  return [
    ["Check", `${plain(check.command)}: ${red(`failed with exit code ${check.exitCode}`)}`],
    ["", check.failsOnBase && yellow("It fails on the untouched base too.")],
    ["", dim(plainLines(check.output.trimEnd().split("\n").slice(-15).join("\n")))],
  ];
}

/** The tests and settings behind the line of evidence. */
function evidenceFields({ check, marks }: TaskDetail): Field[] {
  if (!check?.evidence) return [];
  const more = (count: number): string[] => (count > MOST_LISTED ? [dim(`and ${count - MOST_LISTED} more`)] : []);
  const list = (names: string[], count = names.length): string =>
    [...names.slice(0, MOST_LISTED).map(plain), ...more(count)].join("\n");
  const altered = (check.evidence.checkChanges ?? []).map((change) =>
    `${yellow(plain(checkChangeLine(change)))}\n${dim(plainLines(change.patch))}`.trimEnd(),
  );
  return [
    ...testLists(check.evidence).map(([label, { names, count }]): Field => [label, list(names, count)]),
    ["Altered", altered.join("\n")],
    ["Needs eyes", list(marks?.marks.map(markLine) ?? [])],
  ];
}

export function taskDetail(task: TaskDetail): string {
  const body = fields([
    ["Agent", task.agent && plain(task.agent)],
    ["Worker", task.worker && plain(task.worker)],
    ["Command", task.command && plain(task.command.join(" "))],
    ["Needs", plain(task.capabilities.join(", "))],
    ["Priority", task.priority !== 0 && String(task.priority)],
    ["Parent", task.parent],
    ["A try at", task.candidateOf],
    [
      "Candidates",
      task.candidates?.map(({ id, agent = "any agent", status }) => `${id} (${plain(agent)}, ${status})`).join(", "),
    ],
    ["Depends on", task.dependsOn.map(({ id, status }) => `${id} (${status})`).join(", ")],
    ["Repository", task.repo && `${plain(task.repo)} at ${task.base?.slice(0, 8)}`],
    ["Target", task.target && plain(task.target)],
    ["Attempts", String(task.attempts)],
    ["Sandbox", task.confinement === "none" ? yellow("none: it ran unconfined") : task.confinement],
    ...checkFields(task),
    ...outcomeFields(task),
    ...evidenceFields(task),
    ...(task.revisions ?? []).map((revision, index): Field => [index === 0 ? "Revisions" : "", revisionLine(revision)]),
    ["Message", !!task.changes?.files && plainLines(task.revision?.message ?? "")],
    ["Lands with", plain(task.includes?.map(({ id, title }) => `${id} (${title})`).join(", ") ?? "")],
    ["Files", task.workspace && plain(task.workspace)],
    ["Created", `${formatDuration(Date.now() - task.createdAt)} ago`],
  ]);
  return [taskLine(task), body, plainLines(task.description)].filter(Boolean).join("\n\n");
}
