import { homedir } from "node:os";
import { join, resolve } from "node:path";

export interface Paths {
  /** The directory that holds the config file and whatever else the operator writes. */
  configDirectory: string;
  config: string;
  state: string;
  socket: string;
  ledger: string;
  lock: string;
  log: string;
}

function usualDirectories(): { configDirectory: string; state: string } {
  const { COLIBRI_HOME, XDG_CONFIG_HOME, XDG_STATE_HOME } = process.env;
  if (COLIBRI_HOME) return { configDirectory: resolve(COLIBRI_HOME), state: resolve(COLIBRI_HOME) };
  if (process.platform === "darwin") {
    const support = join(homedir(), "Library/Application Support/colibri");
    return { configDirectory: support, state: support };
  }
  return {
    configDirectory: join(XDG_CONFIG_HOME || join(homedir(), ".config"), "colibri"),
    state: join(XDG_STATE_HOME || join(homedir(), ".local/state"), "colibri"),
  };
}

export function resolvePaths(socket?: string): Paths {
  const { configDirectory, state } = usualDirectories();
  return {
    configDirectory,
    config: join(configDirectory, "config.toml"),
    state,
    socket: resolve(socket || process.env.COLIBRI_DAEMON_SOCKET || join(state, "colibri.sock")),
    // In a directory of its own, so that commits do not wake whoever watches the config file.
    ledger: join(state, "ledger/colibri.sqlite"),
    lock: join(state, "daemon.lock"),
    log: join(state, "logs/daemon.log"),
  };
}

export function expandHome(path: string): string {
  return path === "~" || path.startsWith("~/") ? join(homedir(), path.slice(1)) : path;
}
