import { homedir, release, tmpdir, type } from "node:os";
import { loadConfig } from "../../../../../ground/config/load.ts";
import { resolvePaths } from "../../../../../ground/config/paths.ts";
import type { Config } from "../../../../../ground/config/schema.ts";
import { stripSecrets } from "../../../../../ground/host/secrets.ts";
import { VERSION } from "../../../../../ground/host/self.ts";
import { sqliteVersion } from "../../../../../ground/ledger/sqlite-version.ts";
import { messageOf } from "../../../../../ground/protocol/errors.ts";
import type { SystemCheck } from "../../../../../ground/protocol/methods/system.ts";
import { runChecks } from "../../../../../processes/daemon/checks.ts";
import { scratchFolder } from "../../daemon/scratch-folder.ts";
import { subjectsOf, type TriedHarness, versionOf } from "./subjects.ts";
import { tryHarness } from "./trial.ts";

/** What a trial cannot do without. Keys and repositories do not matter to it. */
const NEEDED = ["config", "git", "sandbox"];

function aboutMachine(): SystemCheck {
  const user = process.getuid?.() === 0 ? "root" : "an ordinary user";
  const detail = `${VERSION} on ${type()} ${release()} ${process.arch}, SQLite ${sqliteVersion()}, as ${user}`;
  return { name: "colibri", ok: true, detail };
}

async function checkHarness(subject: TriedHarness, config: Config): Promise<SystemCheck[]> {
  const { name, agent, api } = subject;
  try {
    using home = scratchFolder(tmpdir(), "colibri-deep-");
    const version = await versionOf(subject, home.path);
    const verdicts = Object.entries(await tryHarness(subject, config));
    return [
      { name, ok: true, detail: `${agent.harness} ${version}, on ${api}` },
      ...verdicts.map(([check, verdict]) => ({ name: `${name}: ${check}`, ...verdict })),
    ];
  } catch (error) {
    return [{ name, ok: false, detail: messageOf(error) }];
  }
}

/** Takes out what a harness or the config may have put in: keys, the agents' variables, and the name of the home. */
function fitToShare(checks: SystemCheck[], config?: Config): SystemCheck[] {
  const known = [
    ...Object.values(config?.providers ?? {}).map(({ api_key_env = "" }) => process.env[api_key_env] ?? ""),
    ...Object.values(config?.agents ?? {}).flatMap(({ env }) => Object.values(env)),
  ];
  const withoutHome = (text: string): string => (homedir().length > 1 ? text.replaceAll(homedir(), "~") : text);
  // In `api_key: unknown key`, the word after the colon would pass for a secret.
  const fit = (text: string): string =>
    withoutHome(stripSecrets(text.replaceAll(": unknown key", " is an unknown key"), known));
  return checks.map((check) => ({ ...check, detail: fit(check.detail) }));
}

/** Proves the promises on this machine, one harness at a time. It touches neither the operator's daemon nor its state. */
export async function checkDeeply(tell: (progress: string) => void): Promise<SystemCheck[]> {
  const paths = resolvePaths();
  const checks = [aboutMachine(), ...(await runChecks(paths)).filter(({ name }) => NEEDED.includes(name))];
  if (checks.some(({ ok }) => !ok)) return fitToShare(checks);
  const config = loadConfig(paths.config);
  const subjects = subjectsOf(config);
  if (subjects.length === 0) {
    checks.push({ name: "harnesses", ok: false, detail: "None is installed. Install pi, Claude Code, Codex or zot." });
  }
  for (const [index, subject] of subjects.entries()) {
    tell(`Trying ${subject.name} (${index + 1} of ${subjects.length})…`);
    checks.push(...(await checkHarness(subject, config)));
  }
  return fitToShare(checks, config);
}
