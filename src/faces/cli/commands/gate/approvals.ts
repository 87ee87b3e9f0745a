import type { Command } from "commander";
import { clipEnd } from "../../../../ground/protocol/clip.ts";
import { ColibriError } from "../../../../ground/protocol/errors.ts";
import type { Approval } from "../../../../ground/protocol/methods/gate.ts";
import { exactLines, plain } from "../../../../ground/protocol/plain-text.ts";
import { formatDuration } from "../../../../ground/protocol/wording.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { fields } from "../../layout.ts";
import { bold, cyan, dim, show, yellow } from "../../output.ts";

const LISTED_LENGTH = 200;

export const effectsOf = ({ needs, kind, reason }: Approval): string =>
  plain(needs.map(({ text }) => text).join("; ") || `A ${kind} to review. ${reason}`);

function nextSteps({ id, needs, taskId, repo }: Approval): string {
  const wider = needs.length === 0 ? [] : [taskId && "--task", repo && "--repo"].filter(Boolean);
  return `colibri approve ${id}${wider.length > 0 ? ` [${wider.join(" | ")}]` : ""}, or: colibri deny ${id} --reason TEXT`;
}

function line({ id, taskId, asker, openedAt, summary }: Approval): string {
  const who = taskId === undefined ? plain(asker) : `task ${taskId}`;
  const cut = summary.length > LISTED_LENGTH ? yellow(` (read it all: colibri approvals ${id})`) : "";
  return `  ${cyan(id)}  ${who}  ${dim(`${formatDuration(Date.now() - openedAt)} ago`)}  ${plain(clipEnd(summary, LISTED_LENGTH))}${cut}`;
}

function renderGroups(open: Approval[]): string {
  const groups = Map.groupBy(
    open,
    ({ needs, kind, rule }) =>
      needs
        .map(({ key }) => key)
        .sort()
        .join("\n") || kind + rule,
  );
  const rendered = [...groups.values()].flatMap(([first, ...others]) => {
    if (!first) return [];
    const caveats = new Set([first, ...others].flatMap(({ caveat }) => caveat ?? []));
    return [
      `${bold(effectsOf(first))} ${dim(`(${plain(first.rule)})`)}`,
      ...[...caveats].map((caveat) => `  ${yellow(plain(caveat))}`),
      ...[first, ...others].map(line),
      dim(`  ${nextSteps(first)}`),
    ].join("\n");
  });
  return rendered.join("\n\n") || "Nothing waits for your answer.";
}

function renderOne(approval: Approval): string {
  const { id, taskId, asker, repo, tool, summary, rule, reason, caveat, expiresAt } = approval;
  return fields([
    ["Approval", id],
    ["Task", taskId],
    ["Asked by", plain(asker)],
    ["Repository", repo && plain(repo)],
    ["Effects", approval.needs.length > 0 && effectsOf(approval)],
    ["Why", plain(`${reason} (${rule})`)],
    ["Note", caveat && yellow(plain(caveat))],
    ["Tool", plain(tool)],
    ["Text", exactLines(summary).replace(/^/gm, "│ ")],
    ["Expires", `in ${formatDuration(expiresAt - Date.now())}`],
    ["Next", nextSteps(approval)],
  ]);
}

export function approvals(command: Command): void {
  command
    .argument("[id]", "show this one in full")
    .option("--task <id>", "only this task's")
    .addHelpText("after", examples("approvals", "approvals 7hq2"))
    .action(async (id: string | undefined, { task }: { task?: string }) => {
      const open = (await call(command, "approval.list", { taskId: task })).approvals;
      if (id === undefined) return show(command, { approvals: open }, () => renderGroups(open));
      const matching = open.filter((approval) => approval.id.startsWith(id.toLowerCase()));
      if (matching.length === 0) throw new ColibriError("NOT_FOUND", `No open approval has the id ${id}.`);
      show(command, { approvals: matching }, () => matching.map(renderOne).join("\n\n"));
    });
}
