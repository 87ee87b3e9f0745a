import { isIP } from "node:net";
import type { Socket } from "bun";
import { SocketWriter } from "../../../ground/host/socket-writer.ts";
import { link, type Spliced, spliceHandlers } from "../splice.ts";

const MAX_REPLY_BYTES = 64 * 1024;
const REPLY_SECONDS = 60;

const setting = (name: string): string => process.env[name] || process.env[name.toUpperCase()] || "";

/** The proxy through which this machine itself reaches a host, if it has one. */
export function upstreamFor(host: string): URL | undefined {
  const given = setting("https_proxy");
  const exempt = setting("no_proxy")
    .toLowerCase()
    .split(/[\s,]+/)
    .map((name) => name.replace(/^\*?\./, ""))
    .some((name) => name === "*" || host === name || host.endsWith(`.${name}`));
  if (given === "" || exempt || /^(localhost|127\.0\.0\.1|::1)$/.test(host)) return undefined;
  const url = URL.parse(given.includes("://") ? given : `http://${given}`);
  if (url?.protocol !== "http:") throw new Error("HTTPS_PROXY must be an http:// address.");
  return url;
}

function tunnelRequest({ username, password }: URL, host: string, port: number): string {
  const name = `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
  const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64");
  const authorization = username === "" ? "" : `Proxy-Authorization: Basic ${login}\r\n`;
  return `CONNECT ${name} HTTP/1.1\r\nHost: ${name}\r\n${authorization}\r\n`;
}

/**
 * Like `join`, through a tunnel. Nothing of the sandbox's is passed on before the tunnel stands, since the proxy would
 * take it for a request of its own, to any host.
 */
export function joinThrough(
  socket: Socket<Spliced>,
  proxy: URL,
  { host, port }: { host: string; port: number },
  greet: (other: Spliced) => void,
): Promise<void> {
  return new Promise((resolve, reject) => {
    let reply: Buffer | undefined = Buffer.alloc(0);
    const fail = (other: Socket<Spliced>, why: string): void => {
      reject(new Error(`This machine's proxy, ${proxy.host}, ${why}.`));
      other.terminate();
    };
    Bun.connect<Spliced>({
      hostname: proxy.hostname.replace(/^\[|\]$/g, ""),
      port: Number(proxy.port || 80),
      allowHalfOpen: true,
      socket: {
        ...spliceHandlers,
        open(other) {
          other.data = { writer: new SocketWriter(other) };
          other.data.writer.write(tunnelRequest(proxy, host, port));
          other.timeout(REPLY_SECONDS);
        },
        data(other, chunk) {
          if (!reply) return spliceHandlers.data?.(other, chunk);
          reply = Buffer.concat([reply, chunk]);
          const end = reply.indexOf("\r\n\r\n");
          if (end < 0 && reply.length < MAX_REPLY_BYTES) return;
          const status = /^HTTP\/1\.[01] (\d{3})/.exec(reply.toString("latin1", 0, 16))?.[1] ?? "nonsense";
          if (end < 0 || !status.startsWith("2")) return fail(other, `answered ${status}`);
          const early = reply.subarray(end + 4);
          reply = undefined;
          other.timeout(0);
          link(socket, other, greet);
          if (early.length > 0) spliceHandlers.data?.(other, early);
          resolve();
        },
        timeout: (other) => fail(other, "did not answer"),
        end: (other) => (reply ? fail(other, "hung up") : spliceHandlers.end?.(other)),
        close: (other) => (reply ? fail(other, "hung up") : spliceHandlers.close?.(other)),
      },
    }).catch(() => reject(new Error(`This machine's proxy, ${proxy.host}, takes no connection.`)));
  });
}
