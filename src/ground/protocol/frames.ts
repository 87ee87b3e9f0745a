import { ColibriError, type ErrorCode, messageOf } from "./errors.ts";

/** The most that one request may take on the wire. */
export const MAX_FRAME_BYTES = 4 * 1024 * 1024;

export type RequestId = string | number;

export interface RequestFrame {
  type: "req";
  id: RequestId;
  method: string;
  params?: unknown;
}

/** `id` is null when the request was too broken to have one. */
export type ResponseFrame =
  | { type: "res"; id: RequestId; ok: true; payload: unknown }
  | { type: "res"; id: RequestId | null; ok: false; error: { code: ErrorCode; message: string } };

export interface EventFrame {
  type: "event";
  event: string;
  seq: number;
  at: number;
  /** Null once retention has removed it. */
  payload: unknown;
}

type ParsedRequest = { request: RequestFrame } | { id: RequestId | null; error: ColibriError };

export function parseRequest(text: string): ParsedRequest {
  let frame: Partial<RequestFrame> | null;
  try {
    frame = JSON.parse(text);
  } catch (error) {
    return { id: null, error: new ColibriError("MALFORMED_FRAME", `The frame is not JSON: ${messageOf(error)}`) };
  }
  const id = typeof frame?.id === "string" || typeof frame?.id === "number" ? frame.id : null;
  if (frame?.type === "req" && id !== null && typeof frame.method === "string") {
    return { request: frame as RequestFrame };
  }
  const expected = 'A request looks like {"type":"req","id":"1","method":"status","params":{}}.';
  return { id, error: new ColibriError("MALFORMED_FRAME", expected) };
}
