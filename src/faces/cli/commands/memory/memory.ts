import type { Command } from "commander";
import { examples } from "../../command.ts";
import { rebuild, sparql } from "./projections.ts";
import { list, recall, showRecord } from "./reading.ts";
import { exportRecords, importRecords } from "./transfer.ts";
import { forget, improve, remember } from "./writing.ts";

export function memory(command: Command): void {
  const sub = (name: string, summary: string): Command => command.command(name).description(summary);
  remember(sub("remember", "Store a note"));
  recall(sub("recall", "Find the notes and facts that bear on a question"));
  forget(sub("forget", "Erase a record for good"));
  improve(sub("improve", "Correct, replace or rate a record, or merge near-duplicates"));
  list(sub("list", "List the newest records"));
  showRecord(sub("show", "Show a record with its facts and history"));
  sparql(sub("sparql", "Query the facts, read-only"));
  rebuild(sub("rebuild", "Derive the projections from the records again"));
  exportRecords(sub("export", "Print records as JSON Lines"));
  importRecords(sub("import", "Store records from JSON Lines"));
  command
    .command("worker <job> <ledger> [index]", { hidden: true })
    .action(async (job: string, ledger: string, index?: string) =>
      (await import("../../../../processes/daemon/memory-worker.ts")).work(job, ledger, index),
    );
  command.addHelpText(
    "after",
    examples('memory remember --repo . "The tests need TZ=UTC"', 'memory recall "why do the date tests fail"'),
  );
}
