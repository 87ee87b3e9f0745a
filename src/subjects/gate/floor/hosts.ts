import { BlockList, isIP } from "node:net";

export interface Address {
  host: string;
  port?: number;
}

const PORTS: Record<string, number> = { "http:": 80, "https:": 443, "ws:": 80, "wss:": 443, "ftp:": 21, "ssh:": 22 };

/** One spelling for each host: lower case, no final dot, no brackets, and numbers as the resolver would read them. */
export function normalHost(host: string): string {
  const bracketed = host.includes(":") && !host.startsWith("[") ? `[${host}]` : host;
  const url = /[/@?#\\]/.test(host) ? null : URL.parse(`http://${bracketed}`);
  return (url?.hostname ?? host.toLowerCase()).replace(/^\[|\]$|\.$/g, "");
}

/** Reads a URL, or a bare `user@host:port/path`. Programs disagree about a backslash in the host, so it gives none. */
export function addressOf(text: string): Address | undefined {
  if (/^([a-z][\w+.-]*:\/\/)?[^/]*\\/i.test(text)) return undefined;
  const hasScheme = /^[a-z][\w+.-]*:\/\//i.test(text);
  const url = URL.parse(hasScheme ? text : `bare://${text.replace(/:(?!\d+(\/|$))(?![^[]*\]).*/s, "")}`);
  if (!url?.hostname) return undefined;
  return { host: normalHost(url.hostname), port: Number(url.port) || PORTS[url.protocol] };
}

export const isLoopback = (host: string): boolean => /^(localhost|127(\.\d+){3}|0\.0\.0\.0|::1)$/.test(host);

function inRange(range: string, host: string): boolean {
  const [start = "", bits] = range.split("/");
  const family = isIP(start) === 6 ? "ipv6" : "ipv4";
  const list = new BlockList();
  list.addSubnet(start, Number(bits), family);
  return isIP(host) === isIP(start) && list.check(host, family);
}

/** Whether `allow_hosts` covers an address. A pattern with no port covers every port. */
export function isStanding(patterns: string[], { host, port }: Address): boolean {
  return patterns.some((pattern) => {
    if (pattern.includes("/")) return inRange(pattern, host);
    const [, name = "", only] = /^(.*?)(?::(\d+))?$/.exec(pattern) ?? [];
    if (only !== undefined && Number(only) !== port) return false;
    return name.startsWith("*.")
      ? /^[\w.-]+$/.test(host) && !isIP(host) && host.endsWith(name.slice(1))
      : normalHost(name) === host;
  });
}
