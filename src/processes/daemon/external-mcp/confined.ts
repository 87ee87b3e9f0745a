import { mkdirSync, mkdtempSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import type { Subprocess } from "bun";
import type { ExternalServer } from "../../../ground/config/sections/external-mcp.ts";
import { removeTree } from "../../../ground/host/files.ts";
import { keptProgram } from "../../../ground/host/kept-program.ts";
import { familyOf, signalAll } from "../../../ground/host/processes.ts";
import type { Ground } from "../../../ground/ledger/subject.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import { tempEnv } from "../../runner/environment.ts";
import { locateCommand } from "../../runner/harnesses/agent-command.ts";
import { chooseSandbox } from "../../runner/sandboxes/choose.ts";
import { findToolchains } from "../../runner/toolchains.ts";
import { type Egress, openEgress } from "./egress.ts";

const GRACE_MS = 1000;

export interface Confined {
  child: Subprocess<"pipe", "pipe", "pipe">;
  /** Closes its input, which is how MCP asks a server to end, and then ends whatever is left of its tree. */
  stop(): Promise<void>;
}

function secretsFor({ secrets }: ExternalServer): Record<string, string | undefined> {
  const missing = secrets.find((variable) => !process.env[variable]);
  if (missing) throw new ColibriError("INVALID_CONFIG", `${missing} is not set. Export it, and restart the daemon.`);
  return Object.fromEntries(secrets.map((variable) => [variable, process.env[variable]]));
}

/** Starts a server in a sandbox like an agent's, with a home that lasts and no way to the daemon. */
export async function startConfined(
  { config, paths, log }: Ground,
  name: string,
  server: ExternalServer,
): Promise<Confined> {
  const sandbox = await chooseSandbox(config.current.sandbox === "none" ? "none" : "required");
  const { argv, readOnly } = locateCommand(server.command);
  const secrets = secretsFor(server);
  const hidden = [paths.state, paths.configDirectory, paths.socket];
  const toolchains = findToolchains(process.env.PATH ?? "", hidden);
  const lasting = join(paths.state, "external-mcp", name);
  // A socket's path must be short, which one under the state directory might not be.
  const passing = mkdtempSync(join(tmpdir(), "colibri-mcp-"));
  const directories = {
    workspace: join(lasting, "workspace"),
    home: join(lasting, "home"),
    temp: join(passing, "temp"),
    scratch: join(passing, "scratch"),
    control: join(passing, "control"),
    sockets: join(passing, "sockets"),
  };
  let egress: Egress | undefined;
  const tidy = (): void => {
    egress?.close();
    removeTree(passing);
  };
  try {
    for (const path of Object.values(directories)) mkdirSync(path, { recursive: true });
    const host = { ...directories, self: keptProgram() };
    const seen = sandbox.view(host);
    const note = (text: string): void => log.info(text, { server: name });
    if (server.allow_hosts.length > 0) egress = openEgress(server.allow_hosts, host, seen, note);
    const wrapped = sandbox.wrap([...(egress?.relay ?? []), ...argv], {
      host,
      readOnly: [...toolchains.mounts, ...readOnly, ...server.mounts],
      writable: server.writable,
      hidden: [homedir(), ...hidden, ...toolchains.hidden],
      cache: join(paths.state, "warm"),
    });
    const own = { LANG: "C.UTF-8", PATH: toolchains.path, HOME: seen.home, ...tempEnv(seen.temp) };
    const child = Bun.spawn(wrapped, {
      cwd: host.workspace,
      env: { ...own, ...toolchains.env, ...egress?.env, ...server.env, ...secrets },
      stdio: ["pipe", "pipe", "pipe"],
      detached: true,
    });
    const killAll = (): void => signalAll(familyOf(child.pid), "SIGKILL");
    const ended = child.exited.then(() => {
      if (!sandbox.containsProcesses) killAll();
      tidy();
    });
    return {
      child,
      async stop() {
        const insist = setTimeout(killAll, GRACE_MS);
        Promise.try(() => child.stdin.end()).catch(() => {});
        await ended.finally(() => clearTimeout(insist));
      },
    };
  } catch (error) {
    tidy();
    throw error;
  }
}
