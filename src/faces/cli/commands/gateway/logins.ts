import { join } from "node:path";
import type { Client } from "../../../../ground/client/client.ts";
import { type Login, openGateway, pinCertificate, type Route } from "../../../../ground/client/gateway.ts";
import { resolvePaths } from "../../../../ground/config/paths.ts";
import { remoteSettings, usualGateway } from "../../../../ground/config/remote.ts";
import { readSecretFile, writeSecretFile } from "../../../../ground/host/secret-file.ts";
import { encryptedAddress, gatewayAddress } from "../../../../ground/protocol/addresses.ts";
import { ColibriError, hasCode } from "../../../../ground/protocol/errors.ts";

const loginsFile = (): string => join(resolvePaths().state, "logins.json");

export const readLogins = (): Login[] => readSecretFile(loginsFile(), "run colibri gateway login again") ?? [];

export const writeLogins = (logins: Login[]): void => writeSecretFile(loginsFile(), logins);

/** Checks that a token may be sent to this address, and pins its certificate if a fingerprint is given. */
export async function routeTo(address: string, fingerprint?: string): Promise<Route> {
  const url = encryptedAddress(address, remoteSettings().tunnel, "gateway.tunnel = true");
  return { url, certificate: fingerprint ? await pinCertificate(url, fingerprint) : undefined };
}

/** A token goes only to the address that it belongs to: the one it was stored for, or the usual one for a variable. */
export async function connectTo(address: string, given?: string): Promise<Client> {
  const url = gatewayAddress(address);
  const isUsual = gatewayAddress(usualGateway() ?? url) === url;
  const { COLIBRI_TOKEN, COLIBRI_FINGERPRINT } = isUsual ? process.env : {};
  const logins = readLogins();
  const stored = logins.find((login) => login.url === url);
  const token = (given || COLIBRI_TOKEN || stored?.token)?.trim();
  const refusal = (cause: string): ColibriError =>
    new ColibriError("UNAUTHENTICATED", `${cause} To sign in: colibri gateway login ${url}`);
  if (!token) {
    const others = logins.map((login) => login.url).join(", ");
    throw refusal(`There is no token for ${url}${others && `, only for ${others}`}.`);
  }
  const route = await routeTo(url, COLIBRI_FINGERPRINT);
  return openGateway({ url, token, certificate: route.certificate ?? stored?.certificate }).catch((error) => {
    throw hasCode(error, "UNAUTHENTICATED") ? refusal(error.message) : error;
  });
}
