export type ErrorCode =
  | "MALFORMED_FRAME"
  | "FRAME_TOO_LARGE"
  | "UNKNOWN_METHOD"
  | "INVALID_PARAMS"
  | "INVALID_CONFIG"
  | "INVALID_REPO"
  | "UNAUTHENTICATED"
  | "FORBIDDEN"
  | "NOT_FOUND"
  | "AMBIGUOUS_ID"
  | "CONFLICT"
  | "LIMIT_EXCEEDED"
  | "FENCED"
  | "TIMEOUT"
  | "STORAGE_FULL"
  | "STORAGE_DAMAGED"
  | "UNAVAILABLE"
  | "DISCONNECTED"
  | "INTERNAL";

/** An expected failure. Programs branch on `code`; `message` names the cause and the next step. */
export class ColibriError extends Error {
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string) {
    super(message);
    this.name = "ColibriError";
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function hasCode(error: unknown, code: ErrorCode): error is ColibriError {
  return error instanceof ColibriError && error.code === code;
}

/** The error as it travels in a frame. */
export function toWireError(error: unknown): { code: ErrorCode; message: string } {
  return { code: error instanceof ColibriError ? error.code : "INTERNAL", message: messageOf(error) };
}
