import { appendFileSync, renameSync, statSync } from "node:fs";
import { messageOf } from "../protocol/errors.ts";

const ROTATE_AT_BYTES = 8 * 1024 * 1024;

export interface Log {
  info(message: string, fields?: Record<string, unknown>): void;
  error(message: string, error: unknown, fields?: Record<string, unknown>): void;
}

/** Logs one JSON object a line: to `file`, which is kept with one predecessor, or else to standard error. */
export function createLog(file?: string): Log {
  const write = (level: string, message: string, fields?: Record<string, unknown>): void => {
    const line = `${JSON.stringify({ time: new Date().toISOString(), level, message, ...fields })}\n`;
    try {
      if (file && (statSync(file, { throwIfNoEntry: false })?.size ?? 0) > ROTATE_AT_BYTES) {
        renameSync(file, `${file}.1`);
      }
      appendFileSync(file ?? 2, line, { mode: 0o600 });
    } catch {
      // A full disk must not turn a log line into a crash.
    }
  };
  return {
    info: (message, fields) => write("info", message, fields),
    error: (message, error, fields) => write("error", message, { error: messageOf(error), ...fields }),
  };
}
