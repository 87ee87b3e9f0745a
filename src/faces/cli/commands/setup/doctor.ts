import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { resolvePaths } from "../../../../ground/config/paths.ts";
import { hasCode } from "../../../../ground/protocol/errors.ts";
import type { SystemCheck } from "../../../../ground/protocol/methods/system.ts";
import { plainLines } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { call, connect, gatewayOption, socketOption } from "../../connect.ts";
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
    const { checkLedger, runChecks } = await import("../../../../processes/daemon/checks.ts");
    const idle = { name: "daemon", ok: true, detail: "not running. To start it: colibri start" };
    const paths = resolvePaths(socketOption(command));
    return [idle, await checkLedger(paths), ...(await runChecks(paths))];
  }
}

/** A repository that works is of no use without a key or a sandbox, so what is wrong with the system is shown too. */
async function checkForRepo(command: Command, repo: string): Promise<SystemCheck[]> {
  const trial = await (await import("./doctor-repo.ts")).checkRepo(command, repo);
  return [...trial, ...(await checkSystem(command)).filter(({ ok }) => !ok)];
}

/** Goes on to try the agents that nothing is known to be wrong with. */
async function checkAll(command: Command, withCall: boolean | undefined): Promise<SystemCheck[]> {
  const client = withCall && (await connect(command));
  const checks = await checkSystem(command);
  const isSound = !checks.some(({ name, ok }) => !ok && ["config", "sandbox"].includes(name));
  const agents = checks.flatMap(({ name, ok }) => (ok && isSound && /^agent (.*)/s.exec(name)?.[1]) || []);
  if (agents.length === 0) return checks;
  const { callModels, startHarnesses } = await import("./doctor-agents.ts");
  if (client) return [...checks, ...(await callModels(client, agents))];
  // The harnesses of a daemon behind a gateway are on its machine.
  return gatewayOption(command) ? checks : [...checks, ...(await startHarnesses(resolvePaths().config, agents))];
}

interface DoctorOptions {
  repo?: string | true;
  call?: boolean;
  deep?: boolean;
}

async function checkAsAsked(command: Command, { repo, call: withCall, deep }: DoctorOptions): Promise<SystemCheck[]> {
  if (repo !== undefined) return checkForRepo(command, repo === true ? resolve(".") : repo);
  if (!deep) return checkAll(command, withCall);
  const tell = (text: string): void => void (process.stderr.isTTY && console.error(plainLines(text)));
  return (await import("./deep/report.ts")).checkDeeply(tell);
}

export function doctor(command: Command): void {
  command
    .option("--repo [path]", "run setup and verify on this repository's untouched base, with no model", repository)
    .addOption(
      new Option("--call", "have each agent ask its real model for one word, which costs a few cents").conflicts(
        "repo",
      ),
    )
    .addOption(
      new Option(
        "--deep",
        "prove the sandbox, the gate and recovery with each installed harness, with no key",
      ).conflicts(["repo", "call"]),
    )
    .addHelpText("after", examples("doctor", "doctor --deep", "doctor --call", "doctor --repo", "doctor --repo shop"))
    .action(async (options: DoctorOptions) => {
      const checks = await checkAsAsked(command, options);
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
