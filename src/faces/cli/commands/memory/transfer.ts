import type { Command } from "commander";
import { ColibriError, messageOf } from "../../../../ground/protocol/errors.ts";
import type { Params, Result } from "../../../../ground/protocol/methods.ts";
import { counted } from "../../../../ground/protocol/wording.ts";
import { examples } from "../../command.ts";
import { connect } from "../../connect.ts";
import { printJson, show } from "../../output.ts";
import { type ScopeOptions, scopeOf, withScope } from "./scope.ts";

const MAX_FILE_BYTES = 1024 ** 3;
/** Small batches keep each commit short. */
const BATCH_RECORDS = 100;
const BATCH_BYTES = 1024 * 1024;

type Batch = Params<"memory.import">["records"];

export function exportRecords(command: Command): void {
  withScope(command, "all")
    .addHelpText("after", examples("memory export > memory.jsonl", "memory export --repo ."))
    .action(async (options: ScopeOptions) => {
      const [client, scope] = await Promise.all([connect(command), scopeOf(options)]);
      for (let cursor: number | undefined = 0; cursor !== undefined; ) {
        const page: Result<"memory.list"> = await client.call("memory.list", { scope, cursor });
        for (const record of page.records) printJson({ ...record, at: new Date(record.at).toISOString() });
        cursor = page.next;
      }
    });
}

async function readLines(file: string): Promise<string[]> {
  const source = file === "-" ? Bun.stdin : Bun.file(file);
  try {
    if (file !== "-" && source.size > MAX_FILE_BYTES) throw new Error("it is larger than 1 GB; import it in parts");
    return new TextDecoder("utf-8", { fatal: true }).decode(await source.bytes()).split("\n");
  } catch (error) {
    throw new ColibriError("INVALID_PARAMS", `Could not read ${file}: ${messageOf(error)}`);
  }
}

/** Checks every line first, so that a bad one leaves nothing half imported. */
async function readBatches(file: string, scope: string | undefined): Promise<Batch[]> {
  const { ImportedRecord } = await import("../../../../ground/protocol/methods/memory.ts");
  const { describeIssues } = await import("../../../../ground/protocol/issues.ts");
  const batches: { records: Batch; bytes: number }[] = [];
  for (const [index, line] of (await readLines(file)).entries()) {
    if (line.trim() === "") continue;
    try {
      const parsed = ImportedRecord.safeParse(JSON.parse(line));
      if (!parsed.success) throw new Error(describeIssues(parsed.error));
      const record = scope === undefined ? parsed.data : { ...parsed.data, scope };
      const bytes = Buffer.byteLength(JSON.stringify(record));
      const last = batches.at(-1);
      if (last && last.records.length < BATCH_RECORDS && last.bytes + bytes <= BATCH_BYTES) {
        last.records.push(record);
        last.bytes += bytes;
      } else batches.push({ records: [record], bytes });
    } catch (error) {
      const cause = error instanceof SyntaxError ? "expected one whole JSON object on each line" : messageOf(error);
      throw new ColibriError("INVALID_PARAMS", `${file}, line ${index + 1}: ${cause}. Nothing was imported.`);
    }
  }
  return batches.map(({ records }) => records);
}

export function importRecords(command: Command): void {
  withScope(command, "the one that each record names")
    .argument("<file>", "JSON Lines as `export` prints them, or - for standard input; only `text` is required")
    .addHelpText("after", examples("memory import memory.jsonl", "memory import notes.jsonl --repo ."))
    .action(async (file: string, options: ScopeOptions) => {
      const batches = await readBatches(file, await scopeOf(options));
      const client = await connect(command);
      const total = { imported: 0, skipped: 0 };
      for (const records of batches) {
        const { imported, skipped } = await client.call("memory.import", { records });
        total.imported += imported;
        total.skipped += skipped;
      }
      show(
        command,
        total,
        ({ imported, skipped }) => `Imported ${counted(imported, "record")}; ${skipped} already here.`,
      );
    });
}
