import type { Command } from "commander";
import { clipEnd } from "../../../../ground/protocol/clip.ts";
import type { DerivedFact, MemoryRecord } from "../../../../ground/protocol/methods/memory.ts";
import { plain, plainLines } from "../../../../ground/protocol/plain-text.ts";
import { isoDay } from "../../../../ground/protocol/wording.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { table } from "../../layout.ts";
import { bold, dim, show, warn } from "../../output.ts";
import { integer } from "../../parsers.ts";
import { type ScopeOptions, scopeOf, withScope } from "./scope.ts";

const LONGEST_IN_LIST = 200;

function describe({ id, at, scope, thread, author, sourceRef, helped, supersededBy, text }: MemoryRecord): string {
  const about = [
    isoDay(at),
    scope,
    thread && `thread ${thread}`,
    `by ${author}`,
    sourceRef !== author && `from ${sourceRef}`,
    helped && `feedback ${helped > 0 ? "+" : ""}${helped}`,
    supersededBy && `superseded by ${supersededBy}`,
  ];
  return `${bold(id)}  ${dim(plain(about.filter(Boolean).join(", ")))}\n${plainLines(text.trim()).replace(/^/gm, "  ")}`;
}

function factTable(facts: DerivedFact[]): string[] {
  const rows = facts.map(({ record, derivationMethod, sourceRef, subject, predicate, object }) =>
    [record, derivationMethod, sourceRef, `${subject} | ${predicate} | ${object}`].map(plain),
  );
  return rows.length > 0 ? [table(["RECORD", "METHOD", "SOURCE", "FACT"], rows)] : [];
}

export function recall(command: Command): void {
  withScope(command, "all")
    .argument("<query...>", "a question, keywords, a path or an error message")
    .option("--limit <count>", "the most records to show (default: 10)", integer)
    .option("--max-chars <count>", "the most characters of notes and facts", integer)
    .addHelpText("after", examples("memory recall why do the date tests fail", "memory recall --repo . src/cart.ts"))
    .action(async (words: string[], options: ScopeOptions & { limit?: number; maxChars?: number }) => {
      const { limit, maxChars } = options;
      const query = words.join(" ");
      const found = await call(command, "memory.recall", { query, scope: await scopeOf(options), limit, maxChars });
      for (const warning of found.warnings ?? []) await warn(warning);
      show(
        command,
        found,
        ({ results, facts }) => [...results.map(describe), ...factTable(facts)].join("\n\n") || "Nothing found.",
      );
    });
}

export function showRecord(command: Command): void {
  command
    .argument("<id>", "a record's id")
    .addHelpText("after", examples("memory show 7hq2"))
    .action(async (id: string) =>
      show(command, await call(command, "memory.get", { id }), ({ record, facts, history }) =>
        [describe(record), ...factTable(facts), ...history.map(describe)].join("\n\n"),
      ),
    );
}

function recordTable(records: MemoryRecord[]): string {
  if (records.length === 0) return "Nothing is remembered here yet.";
  const rows = records.map(({ id, at, author, scope, text, supersededBy }) =>
    [
      id,
      isoDay(at),
      author,
      scope,
      (supersededBy ? "(superseded) " : "") + clipEnd(text.replace(/\s+/g, " "), LONGEST_IN_LIST),
    ].map(plain),
  );
  return table(["ID", "DATE", "AUTHOR", "SCOPE", "TEXT"], rows);
}

export function list(command: Command): void {
  withScope(command, "all")
    .option("--limit <count>", "the most records to show", integer, 30)
    .addHelpText("after", examples("memory list", "memory list --scope agent:coder"))
    .action(async (options: ScopeOptions & { limit: number }) => {
      const params = { scope: await scopeOf(options), limit: options.limit, newestFirst: true };
      show(command, await call(command, "memory.list", params), ({ records }) => recordTable(records));
    });
}
