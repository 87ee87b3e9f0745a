import { resolve } from "node:path";
import type { Command } from "commander";
import { resolvePaths } from "../../../../ground/config/paths.ts";
import { hasCode } from "../../../../ground/protocol/errors.ts";
import type { SystemCheck } from "../../../../ground/protocol/methods/system.ts";
import { plainLines } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { call, socketOption } from "../../connect.ts";
import { EXIT } from "../../exit-codes.ts";
import { fields } from "../../layout.ts";
import { green, red, show } from "../../output.ts";
import { repository } from "../../parsers.ts";

/** The daemon's environment is the one that counts, so it is asked if it is running. */
async function checkSystem(command: Command): Promise<SystemCheck[]> {
  try {
    return [{ name: "daemon", ok: true, detail: "running" }, ...(await call(command, "system.check")).checks];
  } catch (error) {
    if (!hasCode(error, "UNAVAILABLE") && !hasCode(error, "INVALID_CONFIG")) throw error;
    const { runChecks } = await import("../../../../processes/daemon/checks.ts");
    const idle = { name: "daemon", ok: true, detail: "not running. To start it: colibri start" };
    return [idle, ...(await runChecks(resolvePaths(socketOption(command))))];
  }
}

/** A repository that works is of no use without a key or a sandbox, so what is wrong with the system is shown too. */
async function checkForRepo(command: Command, repo: string): Promise<SystemCheck[]> {
  const trial = await (await import("./doctor-repo.ts")).checkRepo(command, repo);
  return [...trial, ...(await checkSystem(command)).filter(({ ok }) => !ok)];
}

export function doctor(command: Command): void {
  command
    .option("--repo [path]", "run setup and verify on this repository's untouched base, with no model", repository)
    .addHelpText("after", examples("doctor", "doctor --repo", "doctor --repo shop"))
    .action(async ({ repo }: { repo?: string | true }) => {
      const checks = await (repo === undefined
        ? checkSystem(command)
        : checkForRepo(command, repo === true ? resolve(".") : repo));
      const ok = checks.every((check) => check.ok);
      if (!ok) process.exitCode = EXIT.failed;
      show(command, { ok, checks }, () =>
        fields(
          checks.map(({ name, ok: passed, detail }) => [
            plainLines(name),
            `${passed ? green("✓") : red("✗")} ${plainLines(detail)}`,
          ]),
        ),
      );
    });
}
