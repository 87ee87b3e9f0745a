import { isAbsolute } from "node:path";
import { ColibriError } from "../../ground/protocol/errors.ts";

/** What the bridge was started with leave to do, beyond reading. */
export interface Guards {
  write: boolean;
  spawn: boolean;
  /** The programs of the agents that may be spawned and stopped. */
  allowlist: string[];
  externalCall: boolean;
}

/** Only `1` opens a guard. */
export function readGuards(env: Record<string, string | undefined>): Guards {
  const allowlist = (env.COLIBRI_MCP_SPAWN_ALLOWLIST ?? "").split(",").flatMap((entry) => entry.trim() || []);
  const relative = allowlist.find((entry) => !isAbsolute(entry));
  if (relative !== undefined) {
    throw new ColibriError("INVALID_CONFIG", `COLIBRI_MCP_SPAWN_ALLOWLIST takes absolute paths, and has: ${relative}`);
  }
  return {
    write: env.COLIBRI_MCP_WRITE === "1",
    spawn: env.COLIBRI_MCP_SPAWN === "1",
    allowlist,
    externalCall: env.COLIBRI_MCP_EXTERNAL_CALL === "1",
  };
}
