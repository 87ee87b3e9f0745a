import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { resolvePaths } from "../config/paths.ts";

const SYSTEM_SOCKET = "/var/run/colibri/colibri.sock";

/** Where a client looks for the daemon. */
export function locateSocket(explicit?: string): string {
  const { COLIBRI_DAEMON_SOCKET, COLIBRI_HOME } = process.env;
  if (explicit) return resolve(explicit);
  if (!COLIBRI_DAEMON_SOCKET && !COLIBRI_HOME && existsSync(SYSTEM_SOCKET)) return SYSTEM_SOCKET;
  return resolvePaths().socket;
}
