import { ColibriError } from "../protocol/errors.ts";

const MAX_PATH_BYTES = process.platform === "linux" ? 107 : 103;

/** The kernel would cut a longer path short, and so bind or reach another socket. */
export function checkSocketPath(path: string, variable = "COLIBRI_DAEMON_SOCKET"): void {
  const bytes = Buffer.byteLength(path);
  if (bytes <= MAX_PATH_BYTES) return;
  throw new ColibriError(
    "INVALID_CONFIG",
    `The socket path is too long (${bytes} bytes, and this system allows ${MAX_PATH_BYTES}): ${path}. ` +
      `Set ${variable} to a shorter one.`,
  );
}

export function unreachable(path: string, cause: unknown): ColibriError {
  const denied = (cause as { code?: string }).code === "EACCES";
  return new ColibriError(
    "UNAVAILABLE",
    denied
      ? `No permission to use ${path}. Ask its owner to set socket_group in the daemon's config.`
      : `No daemon is listening on ${path}. Start one with: colibri start`,
  );
}
