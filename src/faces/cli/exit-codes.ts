import type { ErrorCode } from "../../ground/protocol/errors.ts";

export const EXIT = { ok: 0, failed: 1, usage: 2, unavailable: 3, notFound: 4, refused: 5, timeout: 6 } as const;

export const EXIT_HELP = `Exit codes:
  0 success, 1 the task or check failed, 2 bad input, 3 no daemon, 4 not found, 5 refused, 6 timed out`;

export const EXIT_BY_ERROR: Record<ErrorCode, number> = {
  MALFORMED_FRAME: EXIT.usage,
  FRAME_TOO_LARGE: EXIT.usage,
  UNKNOWN_METHOD: EXIT.usage,
  INVALID_PARAMS: EXIT.usage,
  INVALID_CONFIG: EXIT.usage,
  INVALID_REPO: EXIT.usage,
  AMBIGUOUS_ID: EXIT.usage,
  UNAVAILABLE: EXIT.unavailable,
  DISCONNECTED: EXIT.unavailable,
  NOT_FOUND: EXIT.notFound,
  UNAUTHENTICATED: EXIT.refused,
  FORBIDDEN: EXIT.refused,
  CONFLICT: EXIT.refused,
  LIMIT_EXCEEDED: EXIT.refused,
  FENCED: EXIT.refused,
  STORAGE_FULL: EXIT.refused,
  STORAGE_DAMAGED: EXIT.failed,
  TIMEOUT: EXIT.timeout,
  INTERNAL: EXIT.failed,
};
