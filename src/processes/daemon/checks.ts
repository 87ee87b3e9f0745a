import { Database } from "bun:sqlite";
import { existsSync } from "node:fs";
import { checkSocketPath } from "../../ground/client/socket-path.ts";
import { loadConfig } from "../../ground/config/load.ts";
import type { Paths } from "../../ground/config/paths.ts";
import type { Config } from "../../ground/config/schema.ts";
import type { Agent } from "../../ground/config/sections/agents.ts";
import { freeDiskBytes } from "../../ground/host/files.ts";
import { git } from "../../ground/host/git.ts";
import { run } from "../../ground/host/run.ts";
import { explainDamage, requireWhole } from "../../ground/ledger/damage.ts";
import { messageOf } from "../../ground/protocol/errors.ts";
import type { SystemCheck } from "../../ground/protocol/methods/system.ts";
import { formatSize } from "../../ground/protocol/wording.ts";
import { HARNESSES } from "../runner/harnesses/table.ts";
import { locateProgram } from "../runner/programs.ts";
import { probeSandbox } from "../runner/sandboxes/choose.ts";

const OLDEST_GIT = "2.38.0";

/** `probe` says what it found, or throws what is wrong. */
function check(name: string, probe: () => string | Promise<string>): Promise<SystemCheck> {
  return Promise.try(probe).then(
    (detail) => ({ name, ok: true, detail }),
    (error: unknown) => ({ name, ok: false, detail: messageOf(error) }),
  );
}

async function probeGit(): Promise<string> {
  if (!Bun.which("git")) throw new Error("git is not on PATH.");
  const [version = ""] = /\d+\.\d+\.\d+/.exec((await run(["git", "--version"])).stdout) ?? [];
  if (Bun.semver.order(version, OLDEST_GIT) < 0) throw new Error(`${version} is too old. Colibri needs ${OLDEST_GIT}.`);
  return version;
}

async function probeConfinement(config: Config): Promise<string> {
  if (config.sandbox === "none") return "switched off in the config: agents run with all of your access";
  const { sandbox, problem } = await probeSandbox();
  if (!sandbox) throw new Error(problem);
  return sandbox;
}

function probeDisk(config: Config, paths: Paths): string {
  const free = freeDiskBytes([paths.state, "/"].find(existsSync) ?? "/");
  if (free < config.limits.min_free_disk) throw new Error(`${formatSize(free)} is free, under limits.min_free_disk.`);
  return `${formatSize(free)} free`;
}

function probeAgent(config: Config, agent: Agent): string {
  if (agent.placement === "node" || agent.placement === "nomad")
    return "runs on another machine, where its program and key must be";
  const program = agent.command?.[0] ?? HARNESSES[agent.harness]?.program;
  const variable = config.providers[agent.provider ?? ""]?.api_key_env;
  if (variable && !process.env[variable]) throw new Error(`${variable} is not set. Export it, and restart the daemon.`);
  return program ? locateProgram(program, process.env.PATH).path : "built in";
}

/** What must hold for tasks to run, as this process's environment finds it. It works with no daemon too. */
export async function runChecks(paths: Paths): Promise<SystemCheck[]> {
  let config: Config | undefined;
  const loaded = await check("config", () => {
    config = loadConfig(paths.config);
    return existsSync(paths.config) ? paths.config : "none, so the defaults apply. To write one: colibri init";
  });
  return config ? [loaded, ...(await checkWith(config, paths))] : [loaded];
}

function checkWith(config: Config, paths: Paths): Promise<SystemCheck[]> {
  const agents = Object.entries(config.agents);
  return Promise.all([
    check("socket", () => {
      checkSocketPath(paths.socket);
      return paths.socket;
    }),
    check("git", probeGit),
    check("sandbox", () => probeConfinement(config)),
    check("disk", () => probeDisk(config, paths)),
    ...(agents.length > 0
      ? agents.map(([name, agent]) => check(`agent ${name}`, () => probeAgent(config, agent)))
      : [check("agents", () => "none, so only plain commands can run. To add them: colibri init")]),
    ...Object.entries(config.repos).map(([name, { path }]) =>
      check(`repo ${name}`, () => git(path, ["rev-parse", "--git-dir"]).then(() => path)),
    ),
  ]);
}

/** For when no daemon is running, which may be because its ledger does not open. */
export const checkLedger = ({ ledger }: Paths): Promise<SystemCheck> =>
  check("ledger", () => {
    requireWhole(ledger);
    if (!existsSync(ledger)) return "none yet";
    try {
      using database = new Database(ledger, { readonly: true });
      database.query("SELECT count(*) FROM sqlite_schema").get();
    } catch (error) {
      throw explainDamage(ledger, error);
    }
    return ledger;
  });
