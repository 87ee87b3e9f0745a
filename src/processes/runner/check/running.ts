import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import type { CheckSpec } from "../../../ground/protocol/attempt-spec.ts";
import type { Attempt } from "../attempt.ts";
import type { Box } from "../box.ts";
import { runLogged, shell } from "../commands.ts";
import { prepareSite } from "../workspace/preparing.ts";

/** The course of a check: a fresh workspace with just what was saved, and the command in a sandbox around it. */
export async function runCheck(attempt: Attempt, box: Box, { command, lastTry }: CheckSpec): Promise<void> {
  const { repo } = attempt.spec;
  attempt.emit({ type: "phase", phase: "verify" });
  const ran = await runLogged(attempt, box, shell(command));
  const base = ran.exitCode !== 0 && lastTry ? (repo?.from ?? repo?.base) : undefined;
  const failsOnBase =
    base === undefined ? undefined : base === repo?.head || (await failsOn(attempt, box, base, command));
  attempt.emit({ type: "checked", command, ...ran, failsOnBase });
}

/** Gives undefined when that could not be found out. */
async function failsOn(attempt: Attempt, box: Box, commit: string, command: string): Promise<boolean | undefined> {
  const root = mkdtempSync(join(attempt.directory.temp, "base-"));
  const site = { workspace: join(root, "workspace"), home: join(root, "home") };
  const unlogged: Attempt = { ...attempt, emit() {} };
  try {
    await prepareSite(unlogged, box, site, commit);
    return (await runLogged(unlogged, box, shell(command), { site })).exitCode !== 0;
  } catch {
    return undefined;
  }
}
