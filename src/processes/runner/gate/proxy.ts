import { lookup } from "node:dns/promises";
import type { Socket } from "bun";
import { messageOf } from "../../../ground/protocol/errors.ts";
import type { Attempt } from "../attempt.ts";
import { join, type Spliced } from "../splice.ts";
import { destinationsOf, type Refuse, type Resolve } from "./destinations.ts";
import type { Proxied } from "./egress.ts";
import type { Questions } from "./questions.ts";
import { joinThrough, upstreamFor } from "./upstream.ts";

/** How long the gate's word on a host is relied on. So a revoked grant stops new connections within a minute. */
const ALLOWED_FOR_MS = 60_000;
const REFUSED_FOR_MS = 1000;
/** A program that scans for hosts must not flood the record. */
const MOST_REFUSED_HOSTS = 200;
const FOR_THIS_HOP = /^(proxy-[\w-]*|connection|keep-alive|host):/i;

export interface EgressProxy {
  /** Takes a paused connection that has sent the head of its request. */
  serve(socket: Socket<Proxied>): Promise<void>;
}

interface Request {
  host: string;
  port: number;
  /** The head to pass on. A tunnel has none. */
  head?: string;
}

function parseRequest(head: string): Request | undefined {
  const [line = "", ...headers] = head.split("\r\n");
  const [, method, target = "", version] = /^([A-Z-]+) (\S+) (HTTP\/1\.[01])$/.exec(line) ?? [];
  const isTunnel = method === "CONNECT";
  const url = URL.parse(isTunnel ? `http://${target}` : target);
  if (url?.protocol !== "http:" || url.hostname.length > 253 || (isTunnel && !/:\d+$/.test(target))) return undefined;
  const where = { host: url.hostname.replace(/^\[|\]$|\.$/g, ""), port: Number(url.port || 80) };
  if (isTunnel) return where;
  // One request a connection, since the next could be meant for another host.
  const connection = headers.some((header) => /^upgrade:/i.test(header)) ? "upgrade" : "close";
  const kept = headers.filter((header) => !FOR_THIS_HOP.test(header));
  const start = `${method} ${url.pathname}${url.search} ${version}`;
  return { ...where, head: [start, `Host: ${url.host}`, `Connection: ${connection}`, ...kept, "", ""].join("\r\n") };
}

function reply(socket: Socket<Proxied>, status: string, text: string): void {
  const headers = `Content-Type: text/plain; charset=utf-8\r\nContent-Length: ${Buffer.byteLength(text) + 1}\r\nConnection: close`;
  socket.resume();
  socket.end(`HTTP/1.1 ${status}\r\n${headers}\r\n\r\n${text}\n`);
}

/** Asks the gate about each host, once for all the connections that want it together. */
export function askingGate(attempt: Attempt, questions: Questions, hasPass: (host: string) => boolean): Refuse {
  const answers = new Map<string, Promise<string | undefined>>();
  const refused = new Set<string>();
  const ask = async (key: string, host: string, port: number): Promise<string | undefined> => {
    // Only the first connection waits for the operator, or a program that keeps trying would crawl.
    const waitMs = refused.has(key) ? 0 : attempt.spec.gate?.hostWaitMs;
    const { allow, reason, approvalId } = await questions.put(
      { callId: "", tool: "network", input: { host, port }, waitMs },
      true,
    );
    setTimeout(() => answers.delete(key), allow ? ALLOWED_FOR_MS : REFUSED_FOR_MS).unref();
    if (allow) return undefined;
    refused.add(key);
    return approvalId === undefined ? reason : `${reason} The operator has been asked (approval ${approvalId}).`;
  };
  return async (host, port) => {
    if (hasPass(host)) return undefined;
    const key = `${host} ${port}`;
    if (!answers.has(key)) {
      if (refused.size >= MOST_REFUSED_HOSTS) return "Too many hosts have been refused in this attempt.";
      answers.set(key, ask(key, host, port));
    }
    return answers.get(key);
  };
}

const resolve = async (name: string): Promise<string[]> =>
  (await lookup(name, { all: true })).map(({ address }) => address);

/** Plain HTTP and CONNECT, to the hosts that are not refused. `note` hears once of each that is. */
export function createProxy(refuse: Refuse, note: (text: string) => void): EgressProxy {
  const noted = new Set<string>();

  const connect = async (
    socket: Socket<Proxied>,
    request: Request,
    route: string[] | URL,
    bodyAt: number,
  ): Promise<void> => {
    const { data } = socket;
    const greet = ({ writer }: Spliced): void => {
      if (request.head === undefined) data.writer.write("HTTP/1.1 200 Connection established\r\n\r\n");
      writer.write(
        Buffer.concat([Buffer.from(request.head ?? "", "latin1"), data.head?.subarray(bodyAt) ?? Buffer.alloc(0)]),
      );
      data.head = undefined;
      if (data.ended) void writer.drained().then(() => data.other?.shutdown());
    };
    if (route instanceof URL) return joinThrough(socket, route, request, greet);
    const [hostname = "", ...others] = route;
    await join(socket, { hostname, port: request.port }, greet).catch((error: unknown) =>
      others.length > 0 ? connect(socket, request, others, bodyAt) : Promise.reject(error),
    );
  };

  return {
    async serve(socket) {
      const headEnd = socket.data.head?.indexOf("\r\n\r\n") ?? 0;
      const request = parseRequest(socket.data.head?.toString("latin1", 0, headEnd) ?? "");
      if (!request)
        return reply(socket, "400 Bad Request", "This is Colibri's proxy. It takes CONNECT, or a full http:// URL.");
      const name = `${request.host}:${request.port}`;
      try {
        const upstream = upstreamFor(request.host);
        // Behind a proxy, this machine may be unable to look up outside names at all.
        const lookUp: Resolve = upstream ? (host) => resolve(host).catch(() => []) : resolve;
        const found = await destinationsOf(request.host, request.port, refuse, lookUp);
        if ("addresses" in found) return await connect(socket, request, upstream ?? found.addresses, headEnd + 4);
        const text = `Colibri refused a connection to ${name}. ${found.refusal}`;
        if (!noted.has(name) && noted.size < MOST_REFUSED_HOSTS) {
          noted.add(name);
          note(text);
        }
        reply(socket, "403 Refused by Colibri", text);
      } catch (error) {
        reply(socket, "502 Bad Gateway", `${name} could not be reached: ${messageOf(error)}`);
      }
    },
  };
}
