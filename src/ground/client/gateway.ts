import { ColibriError, messageOf } from "../protocol/errors.ts";
import type { Client, Dial } from "./client.ts";
import { dialWebSocket, signIn } from "./websocket.ts";

const PING_MS = 5000;
const MOST_UNANSWERED_PINGS = 3;

/** How to reach one gateway. */
export interface Route {
  url: string;
  /** In PEM. Nothing else is accepted from the other end. Without one, the system's authorities decide. */
  certificate?: string;
}

export interface Login extends Route {
  token: string;
}

/** A network that fails closes nothing, so the socket is ended once it has been silent for a while. */
function watchForSilence(socket: WebSocket): void {
  let unanswered = 0;
  const heard = (): void => {
    unanswered = 0;
  };
  for (const event of ["pong", "message"]) socket.addEventListener(event, heard);
  socket.addEventListener("open", () => {
    const pings = setInterval(
      () => (unanswered++ < MOST_UNANSWERED_PINGS ? socket.ping() : socket.terminate()),
      PING_MS,
    );
    socket.addEventListener("close", () => clearInterval(pings));
  });
}

export function dialGateway({ url, certificate }: Route): Dial {
  return dialWebSocket(url, () => {
    // A certificate that is its own only authority says who holds it, whatever name it was reached by.
    const pinned = { ca: certificate, checkServerIdentity: () => undefined };
    const socket = new WebSocket(url, certificate ? { tls: pinned } : {});
    watchForSilence(socket);
    return socket;
  });
}

export async function openGateway(login: Login): Promise<Client> {
  return (await signIn(dialGateway(login), { token: login.token })).client;
}

/** The SHA-256 of a certificate in PEM. */
export function fingerprintOf(certificate: string): string {
  const [, body = ""] = /-----BEGIN CERTIFICATE-----([^-]*)/.exec(certificate) ?? [];
  return Bun.SHA256.hash(Buffer.from(body, "base64"), "hex");
}

/** It also takes a fingerprint as `openssl` prints it. */
export const hasFingerprint = (certificate: string, fingerprint: string): boolean =>
  fingerprintOf(certificate) === fingerprint.trim().replaceAll(":", "").toLowerCase();

/** Fetches a gateway's certificate, sending it nothing, and gives it if it has this SHA-256 fingerprint. */
export async function pinCertificate(url: string, fingerprint: string): Promise<string> {
  const { hostname, port, protocol } = new URL(url);
  if (protocol !== "wss:") throw new ColibriError("INVALID_PARAMS", "A fingerprint goes with a wss:// address.");
  const { connect } = await import("node:tls");
  const socket = connect({
    host: hostname.replace(/^\[|\]$/g, ""),
    port: Number(port || 443),
    rejectUnauthorized: false,
  });
  socket.setTimeout(PING_MS * 2, () => socket.destroy(new Error("timed out")));
  await new Promise((resolve, reject) => socket.once("secureConnect", resolve).once("error", reject)).catch((error) => {
    throw new ColibriError("UNAVAILABLE", `No gateway answers at ${url} (${messageOf(error)}).`);
  });
  const certificate = socket.getPeerX509Certificate()?.toString();
  socket.destroy();
  if (certificate && hasFingerprint(certificate, fingerprint)) return certificate;
  throw new ColibriError(
    "UNAUTHENTICATED",
    `The certificate at ${url} does not have that fingerprint. Compare it with \`colibri status\` on the gateway.`,
  );
}
