import { join } from "node:path";
import type { Login, Route } from "../../ground/client/gateway.ts";
import { readSecretFile, writeSecretFile } from "../../ground/host/secret-file.ts";
import { newSecret } from "../../ground/host/tokens.ts";

/** Who a node is to one gateway. It chooses its own token, of which the gateway is told only the hash until it is paired. */
export interface NodeIdentity extends Login {
  paired: boolean;
}

const fileIn = (directory: string): string => join(directory, "identity.json");

export function readIdentity(directory: string): NodeIdentity | undefined {
  return readSecretFile(fileIn(directory), "pair again");
}

export function writeIdentity(directory: string, identity: NodeIdentity): NodeIdentity {
  writeSecretFile(fileIn(directory), identity);
  return identity;
}

export const newIdentity = ({ url, certificate }: Route): NodeIdentity => ({
  url,
  certificate,
  token: newSecret(),
  paired: false,
});
