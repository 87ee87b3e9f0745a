import { Database } from "bun:sqlite";
import { accessSync, constants, existsSync, mkdirSync, renameSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import type { Command } from "commander";
import { type Paths, resolvePaths } from "../../../../ground/config/paths.ts";
import { entriesOf } from "../../../../ground/host/entries.ts";
import { syncPath } from "../../../../ground/host/files.ts";
import { askGit, git } from "../../../../ground/host/git.ts";
import { givenIn } from "../../../../ground/host/given.ts";
import { openStage } from "../../../../ground/host/staging.ts";
import { taskDirectory } from "../../../../ground/host/task-directory.ts";
import { readHead } from "../../../../ground/ledger/chain.ts";
import { explainDamage, requireWhole } from "../../../../ground/ledger/damage.ts";
import { Statements } from "../../../../ground/ledger/sql.ts";
import { ColibriError } from "../../../../ground/protocol/errors.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { formatSize } from "../../../../ground/protocol/wording.ts";
import { hasLostLayer, isLayered, Overlay } from "../../../../processes/runner/sandboxes/overlay.ts";
import { examples } from "../../command.ts";
import { show } from "../../output.ts";
import { needingAccess } from "./access.ts";
import { LEDGER, runOrThrow, SETTINGS, timestamp } from "./archive.ts";

/** What the operator writes in the config directory. Keys are in other files, and stay out of a backup. */
const SETTING_FILES = ["config.toml", "policy", "skills"];

async function copy(from: string, to: string, links: "-L" | "-P"): Promise<void> {
  mkdirSync(dirname(to), { recursive: true });
  await runOrThrow(["cp", "-Rp", links, from, to], `${from} could not be copied`);
}

/** Copies the workspaces that are the only copy of their work, unless something is at work in them. */
async function copyUnsaved(paths: Paths, stage: string, ledger: Statements): Promise<void> {
  const unsaved = `SELECT 1 FROM tasks WHERE id = ? AND live_attempt IS NULL
    AND (lane ->> 'repo' IS NULL OR reason IN ('save_failed', 'runner_failed'))`;
  for (const id of entriesOf(join(paths.state, "tasks")).filter((name) => ledger.get(unsaved, name))) {
    const { root, workspace, ready } = taskDirectory(paths.state, id);
    // The files that it shares with others are not in the backup, so it gets them as its own.
    const isWhole = !hasLostLayer(root);
    const overlay = isWhole && isLayered(root) ? new Overlay(root, "backup") : undefined;
    for (const path of [workspace, ...(isWhole ? [ready] : [])].filter(existsSync)) {
      await copy((path === workspace && overlay?.workspace) || path, join(stage, relative(paths.state, path)), "-P");
    }
    overlay?.close();
  }
}

/** The ledger goes first. A mirror loses nothing that a task needs, so its later copy has all that the ledger does. */
async function gather(paths: Paths, stage: string): Promise<{ seq: number }> {
  mkdirSync(dirname(join(stage, LEDGER)));
  using live = new Database(paths.ledger, { readonly: true });
  live.run("PRAGMA busy_timeout = 5000");
  live.run("VACUUM INTO ?", [join(stage, LEDGER)]);
  for (const name of entriesOf(join(paths.state, "mirrors"))) {
    const mirror = join(paths.state, "mirrors", name);
    const whole = ["--quiet", "--mirror", "--no-local", "--template="];
    const copied = join(stage, "mirrors", name);
    // Git will not clone history that has files missing, as a partial clone's does.
    if (await askGit(mirror, ["config", "remote.checkout.promisor"])) {
      await copy(mirror, copied, "-P");
      continue;
    }
    await git(stage, ["-c", "protocol.file.allow=always", "clone", ...whole, mirror, copied]);
    const [given = "", place = ""] = [mirror, copied].map((top) => givenIn(join(top, "objects")));
    if (existsSync(given)) await copy(given, place, "-P");
  }
  for (const file of entriesOf(paths.configDirectory).filter((name) => SETTING_FILES.includes(name))) {
    await copy(join(paths.configDirectory, file), join(stage, SETTINGS, file), "-L");
  }
  const snapshot = new Statements(new Database(join(stage, LEDGER), { readonly: true }));
  await copyUnsaved(paths, stage, snapshot);
  return readHead(snapshot);
}

export function backup(command: Command): void {
  command
    .argument("[file]", "the archive to write, or a directory for it", ".")
    .addHelpText("after", examples("backup", "backup /mnt/backups/colibri.tar.gz"))
    .action(async (named: string) => {
      const paths = resolvePaths();
      if (!existsSync(paths.ledger)) {
        throw new ColibriError("NOT_FOUND", `There is no ledger in ${paths.state}. Set COLIBRI_HOME to the daemon's.`);
      }
      const isDirectory = named.endsWith("/") || statSync(named, { throwIfNoEntry: false })?.isDirectory();
      const file = isDirectory ? resolve(named, `colibri-${timestamp()}.tar.gz`) : resolve(named);
      if (existsSync(file)) throw new ColibriError("CONFLICT", `${file} exists. A backup overwrites nothing.`);
      process.umask(0o077);
      needingAccess("Name a place that the daemon's user can write to.", () => {
        mkdirSync(dirname(file), { recursive: true });
        accessSync(dirname(file), constants.W_OK);
      });
      requireWhole(paths.ledger);
      using stage = openStage(paths.state);
      const partial = stage.partial(file);
      const { seq } = await gather(paths, stage.directory).catch((error: unknown) => {
        throw explainDamage(paths.ledger, error);
      });
      await runOrThrow(
        ["tar", "--use-compress-program=gzip -1", "-cf", partial, "-C", stage.directory, "."],
        `${file} could not be written`,
      );
      syncPath(partial);
      renameSync(partial, file);
      syncPath(dirname(file));
      const { size: bytes } = statSync(file);
      show(command, { file, bytes, seq }, () => `Wrote ${plain(file)} (${formatSize(bytes)}), up to event ${seq}.`);
    });
}
