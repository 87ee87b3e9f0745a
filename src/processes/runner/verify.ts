import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { type Attempt, failure } from "./attempt.ts";
import type { Box } from "./box.ts";
import { runLogged, shell } from "./commands.ts";
import { prepareBase } from "./workspace/preparing.ts";

/** Runs the task's check in a sandbox of its own, in which nothing that the agent started is left. */
export async function verify(attempt: Attempt, box: Box, command: string, changed: boolean): Promise<void> {
  const { spec } = attempt;
  attempt.emit({ type: "phase", phase: "verify" });
  const ran = await runLogged(attempt, box, shell(command));
  const worthComparing = ran.exitCode !== 0 && spec.repo !== undefined && spec.lastTry;
  const failsOnBase = worthComparing ? !changed || (await failsOnUntouchedBase(attempt, box, command)) : undefined;
  attempt.emit({ type: "checked", command, ...ran, failsOnBase });
  if (ran.exitCode === 0) return;
  const onBase = failsOnBase ? " It fails on the untouched base too." : "";
  throw failure("verify_failed", `The check exited with code ${ran.exitCode}.${onBase}`);
}

/** Gives undefined when that could not be found out. */
async function failsOnUntouchedBase(attempt: Attempt, box: Box, command: string): Promise<boolean | undefined> {
  const root = mkdtempSync(join(attempt.directory.temp, "base-"));
  const site = { workspace: join(root, "workspace"), home: join(root, "home") };
  const unlogged: Attempt = { ...attempt, emit() {} };
  try {
    await prepareBase(unlogged, box, site);
    return (await runLogged(unlogged, box, shell(command), { site })).exitCode !== 0;
  } catch {
    return undefined;
  }
}
