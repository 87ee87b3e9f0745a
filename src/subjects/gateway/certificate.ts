import { X509Certificate } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { fingerprintOf } from "../../ground/client/gateway.ts";
import type { GatewayConfig } from "../../ground/config/sections/gateway.ts";
import { syncPath } from "../../ground/host/files.ts";
import { run } from "../../ground/host/run.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";

export interface Tls {
  cert: string;
  key: string;
  /** Set when no authority vouches for the certificate, so that clients must pin it. */
  fingerprint?: string;
}

/** Clients pin it, so it is made once and lasts. */
async function ownCertificate(state: string): Promise<[cert: string, key: string]> {
  const directory = join(state, "gateway");
  const [cert, key] = [join(directory, "cert.pem"), join(directory, "key.pem")];
  if (existsSync(cert)) return [cert, key];
  if (!Bun.which("openssl")) {
    throw new ColibriError("INVALID_CONFIG", "Beyond loopback it needs TLS. Install openssl, or set gateway.tls_cert.");
  }
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  const request = ["req", "-x509", "-newkey", "rsa:2048", "-sha256", "-nodes", "-days", "7300", "-subj", "/CN=colibri"];
  const { exitCode, stderr } = await run(["openssl", ...request, "-keyout", key, "-out", `${cert}.new`]);
  if (exitCode !== 0) throw new ColibriError("INTERNAL", `openssl could not make a certificate: ${stderr.trim()}`);
  for (const path of [key, `${cert}.new`]) syncPath(path);
  renameSync(`${cert}.new`, cert);
  return [cert, key];
}

export async function loadTls({ tls_cert, tls_key }: GatewayConfig, state: string): Promise<Tls> {
  const files = tls_cert && tls_key ? [tls_cert, tls_key] : await ownCertificate(state);
  const [cert = "", key = ""] = files.map((file) => readFileSync(file, "utf8"));
  const { issuer, subject } = new X509Certificate(cert);
  return { cert, key, fingerprint: issuer === subject ? fingerprintOf(cert) : undefined };
}
