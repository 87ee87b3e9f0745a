import { Database } from "bun:sqlite";
import { cpSync, existsSync, mkdirSync, mkdtempSync, renameSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Command } from "commander";
import { type Paths, resolvePaths } from "../../../../ground/config/paths.ts";
import { syncPath } from "../../../../ground/host/files.ts";
import { tryLock } from "../../../../ground/host/lock.ts";
import { openStage } from "../../../../ground/host/staging.ts";
import { verifyChain } from "../../../../ground/ledger/audit.ts";
import { carryOver } from "../../../../ground/ledger/carry-over.ts";
import { requireWhole } from "../../../../ground/ledger/damage.ts";
import { migrate } from "../../../../ground/ledger/migrate.ts";
import { Statements } from "../../../../ground/ledger/sql.ts";
import { ColibriError, messageOf } from "../../../../ground/protocol/errors.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { show } from "../../output.ts";
import { LEDGER, REPLACED, runOrThrow, SETTINGS, STATE_PARTS, timestamp } from "./archive.ts";

/** `colibri stop` returns a moment before the daemon lets go. */
const LOCK_WAIT_MS = 1000;

/** Checks the unpacked ledger, and marks it so that the next daemon ends the attempts that were live in it. */
async function prepareLedger(file: string, present: string): Promise<{ seq: number; ended: string[] }> {
  if (!existsSync(file)) throw new Error("it holds no ledger");
  requireWhole(file);
  const database = new Database(file, { strict: true });
  const sql = new Statements(database);
  try {
    const health = sql.get<{ quick_check: string }>("PRAGMA quick_check(1)")?.quick_check;
    if (health !== "ok") throw new Error(`its ledger is damaged: ${health}`);
    migrate(database);
    const { problem, events } = await verifyChain(sql);
    if (problem) throw new Error(problem);
    sql.run("REPLACE INTO marks (name, value) VALUES ('restored', ?)", events);
    return { seq: events, ended: carryOver(sql, present) };
  } finally {
    sql.finalize();
    database.close();
  }
}

/** Deletes nothing. A runner whose directory has moved gives up, and no later attempt shares its workspace. */
function swapIn(paths: Paths, stage: string): string | undefined {
  const present = STATE_PARTS.filter((part) => existsSync(join(paths.state, part)));
  const replaced = present.length > 0 ? mkdtempSync(join(paths.state, `${REPLACED}${timestamp()}-`)) : undefined;
  for (const part of present) renameSync(join(paths.state, part), join(replaced ?? "", part));
  // The ledger leaves first and arrives last, so that it never names work that is not there.
  for (const part of STATE_PARTS.toReversed()) {
    if (existsSync(join(stage, part))) renameSync(join(stage, part), join(paths.state, part));
  }
  syncPath(paths.state);
  const settings = join(stage, SETTINGS);
  if (existsSync(settings)) cpSync(settings, paths.configDirectory, { recursive: true, force: false });
  return replaced;
}

export function restore(command: Command): void {
  command
    .argument("<file>", "an archive from colibri backup")
    .addHelpText("after", examples("restore colibri-20270104T090000Z.tar.gz"))
    .action(async (named: string) => {
      const paths = resolvePaths();
      const file = resolve(named);
      if (!existsSync(file)) throw new ColibriError("NOT_FOUND", `${file} does not exist.`);
      mkdirSync(paths.state, { recursive: true, mode: 0o700 });
      if (!tryLock(paths.lock, LOCK_WAIT_MS)) {
        throw new ColibriError("CONFLICT", `A daemon is running on ${paths.state}. First: colibri stop --agents`);
      }
      using stage = openStage(paths.state);
      const { seq, ended } = await runOrThrow(["tar", "-xzof", file, "-C", stage.directory], "it could not be unpacked")
        .then(() => prepareLedger(join(stage.directory, LEDGER), paths.ledger))
        .catch((error: unknown) => {
          throw new ColibriError("INVALID_PARAMS", `${file} was not restored: ${messageOf(error)}`);
        });
      const replaced = swapIn(paths, stage.directory);
      show(command, { seq, replaced, ended }, () =>
        [
          `Restored up to event ${seq}.`,
          ...(replaced ? [`What was there before is in ${plain(replaced)}.`] : []),
          ...(ended.length > 0 ? ["This access was not restored, since it has ended or may have:"] : []),
          ...ended.map((what) => `  ${plain(what)}`),
          "Next: colibri start",
        ].join("\n"),
      );
    });
}
