import { ColibriError } from "./errors.ts";

/** A host name or IP address, as a URL or a socket gives it. */
export const isLoopback = (host: string): boolean => /^(localhost|127(\.\d+){3}|::1|\[::1\])$/.test(host);

/** A gateway's address in the one spelling under which its token is kept. */
export function gatewayAddress(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^wss?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new ColibriError("INVALID_PARAMS", "A gateway's address looks like wss://HOST:18789, with no token in it.");
  }
  return url.href.replace(/\/$/, "");
}

/** As `gatewayAddress`, for an address that a token is about to be sent to. `setting` is what declares a tunnel. */
export function encryptedAddress(text: string, isTunnel: boolean | undefined, setting: string): string {
  const url = gatewayAddress(text);
  if (url.startsWith("wss:") || isLoopback(new URL(url).hostname) || isTunnel) return url;
  throw new ColibriError(
    "FORBIDDEN",
    `${url} is not encrypted. Use wss://, or set ${setting} if the network is an encrypted tunnel.`,
  );
}
