import { z } from "zod";
import type { Clock } from "../../../ground/host/clock.ts";
import { stripSecrets } from "../../../ground/host/secrets.ts";
import { Turns } from "../../../ground/host/turns.ts";
import { clipEnd } from "../../../ground/protocol/clip.ts";
import { ColibriError, type ErrorCode } from "../../../ground/protocol/errors.ts";

export const DEADLINE_MS = 60_000;
/** For a limit that does not say when it ends. */
const USUAL_PAUSE_MS = 60_000;
const MOST_REMEMBERED = 2000;
const MOST_PAGES = 50;

export interface ForgeRequest {
  method: string;
  /** From the root of the API. */
  path: string;
  headers: Record<string, string>;
  body?: string;
}

export interface ForgeResponse {
  status: number;
  headers: Headers;
  text: string;
}

export type ForgeTransport = (call: ForgeRequest) => Promise<ForgeResponse>;

const CODES: Record<number, ErrorCode> = {
  401: "UNAUTHENTICATED",
  403: "FORBIDDEN",
  404: "NOT_FOUND",
  409: "CONFLICT",
  422: "CONFLICT",
};

/** One host's REST API, used as forges ask: one call at a time, conditional where possible, and none past a rate limit. */
export class Api {
  private readonly remembered = new Map<string, { etag: string; text: string }>();
  private readonly turns = new Turns();
  private pausedUntil = 0;
  private readonly host: string;
  private readonly send: ForgeTransport;
  private readonly clock: Clock;

  constructor(host: string, send: ForgeTransport, clock: Clock) {
    this.host = host;
    this.send = send;
    this.clock = clock;
  }

  text(method: string, path: string, body?: object): Promise<string> {
    return this.turns.take(async () => {
      this.requireRoom();
      const known = method === "GET" ? this.remembered.get(path) : undefined;
      const headers: ForgeRequest["headers"] = known ? { "If-None-Match": known.etag } : {};
      const reply = await this.send({ method, path, headers, body: body && JSON.stringify(body) });
      const { status, text } = reply;
      const limited = this.noteLimit(reply);
      if (known && status === 304) return known.text;
      if (status >= 300) {
        if (limited) this.requireRoom();
        const said = stripSecrets(clipEnd(text.trim(), 500));
        const code = CODES[status] ?? (status >= 500 || status === 429 ? "UNAVAILABLE" : "INVALID_REPO");
        throw new ColibriError(code, `${this.host} answered ${status} to ${method} ${path}: ${said}`);
      }
      const etag = method === "GET" && reply.headers.get("content-type")?.includes("json") && reply.headers.get("etag");
      if (this.remembered.size > MOST_REMEMBERED) this.remembered.clear();
      if (etag) this.remembered.set(path, { etag, text });
      return text;
    });
  }

  async call<Value>(shape: z.ZodType<Value>, method: string, path: string, body?: object): Promise<Value> {
    const text = await this.text(method, path, body);
    try {
      return shape.parse(JSON.parse(text));
    } catch (error) {
      const cause = error instanceof z.ZodError ? z.prettifyError(error) : "it is not JSON";
      throw new ColibriError(
        "INVALID_REPO",
        `${this.host} gave an unexpected answer to ${method} ${path}: ${clipEnd(cause, 300)}`,
      );
    }
  }

  /** Reads pages until one is shorter than `full` or has nothing new, since some lists ignore the page's number. */
  async list<Item extends { id: number }>(
    shape: z.ZodType<Item[]>,
    pathOf: (page: number) => string,
    full = 1,
  ): Promise<Item[]> {
    const items = new Map<number, Item>();
    for (let page = 1; page <= MOST_PAGES; page++) {
      const before = items.size;
      const found = await this.call(shape, "GET", pathOf(page));
      for (const item of found) items.set(item.id, item);
      if (found.length < full || items.size === before) break;
    }
    return [...items.values()];
  }

  private noteLimit({ status, headers, text }: ForgeResponse): boolean {
    const now = this.clock.now();
    const after = headers.get("retry-after");
    const spent = headers.get("x-ratelimit-remaining") === "0";
    if (!spent && status !== 429 && !(status === 403 && (after || /rate limit/i.test(text)))) return false;
    const stated = after
      ? now + Number(after) * 1000 || Date.parse(after)
      : spent && Number(headers.get("x-ratelimit-reset")) * 1000;
    this.pausedUntil = stated && stated > now ? stated : now + USUAL_PAUSE_MS;
    return true;
  }

  private requireRoom(): void {
    if (this.clock.now() >= this.pausedUntil) return;
    throw new ColibriError(
      "LIMIT_EXCEEDED",
      `The rate limit of ${this.host} is used up until ${new Date(this.pausedUntil).toISOString()}.`,
    );
  }
}
