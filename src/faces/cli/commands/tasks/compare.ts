import type { Command } from "commander";
import { crossRunCell, crossRunNote } from "../../../../ground/protocol/candidate-wording.ts";
import type { Comparison } from "../../../../ground/protocol/methods/candidates.ts";
import { plain, plainLines } from "../../../../ground/protocol/plain-text.ts";
import { formatChanges, formatCost, formatStatus } from "../../../../ground/protocol/wording.ts";
import { examples } from "../../command.ts";
import { call, connect } from "../../connect.ts";
import { fields, table } from "../../layout.ts";
import { dim, green, show } from "../../output.ts";
import { outcomeFields, taskLine } from "./render.ts";

function candidateTable({ candidates, choice }: Comparison): string {
  const rows = candidates.map((one) => [
    one.id === choice?.candidate ? green("chosen") : "",
    one.id,
    plain(one.agent ?? ""),
    plain(one.status === "done" ? (one.revision?.grade ?? one.status) : formatStatus(one)),
    one.revision?.review?.verdict ?? "",
    one.changes ? formatChanges(one.changes) : "",
    formatCost(one.costUsd),
    plain(one.detail ?? one.revision?.summary ?? ""),
  ]);
  return table(["", "CANDIDATE", "AGENT", "RESULT", "REVIEW", "CHANGES", "COST", "SUMMARY"], rows);
}

function runTable({ candidates, runs }: Comparison): string {
  const authors = candidates.filter(({ id }) => runs.some(({ testsOf }) => testsOf === id));
  const compared = candidates.filter(({ codeLines }) => codeLines !== undefined);
  const cell = (on: string, author: string): string => {
    const run = runs.find((one) => one.on === on && one.testsOf === author);
    return run ? crossRunCell(run) : "-";
  };
  const rows = compared.map(({ id }) => [id, ...authors.map((author) => cell(id, author.id))]);
  return table(["CODE OF", ...authors.map(({ id }) => `TESTS OF ${id}`)], rows);
}

function render(comparison: Comparison): string {
  const { task, candidates, runs, choice } = comparison;
  if (candidates.length === 0) return `${taskLine(task)}\n\nIts candidates have not been started.`;
  const parts = [
    taskLine(task),
    candidateTable(comparison),
    runs.length > 0 && runTable(comparison),
    runs
      .flatMap((run) => crossRunNote(run) ?? [])
      .map(plain)
      .join("\n"),
    choice && plainLines(choice.why),
    dim(`To read one: colibri diff CANDIDATE. To take one: colibri choose ${task.id} CANDIDATE`),
  ];
  return parts.filter(Boolean).join("\n\n");
}

export function compare(command: Command): void {
  command
    .argument("<task>", "its id, or a unique prefix")
    .addHelpText("after", examples("compare k3f9"))
    .action(async (id: string) => show(command, await call(command, "task.compare", { id }), render));
}

export function choose(command: Command): void {
  command
    .argument("<task>", "its id, or a unique prefix")
    .argument("<candidate>", "a candidate's id, or the name of its agent")
    .addHelpText("after", examples("choose k3f9 codex", "choose k3f9 7hq2"))
    .action(async (id: string, candidate: string) => {
      const client = await connect(command);
      const { task } = await client.call("task.choose", { id, candidate });
      show(command, { task }, () => `${taskLine(task)}\n${fields(outcomeFields(task))}`);
    });
}
