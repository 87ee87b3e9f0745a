import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Login, Route } from "../client/gateway.ts";
import { writeDurably } from "../host/files.ts";
import { newSecret } from "../host/tokens.ts";

/** Who a node is to one gateway. It chooses its own token, of which the gateway is told only the hash until it is paired. */
export interface NodeIdentity extends Login {
  paired: boolean;
}

const fileIn = (directory: string): string => join(directory, "identity.json");

export function readIdentity(directory: string): NodeIdentity | undefined {
  return existsSync(fileIn(directory)) ? JSON.parse(readFileSync(fileIn(directory), "utf8")) : undefined;
}

export function writeIdentity(directory: string, identity: NodeIdentity): NodeIdentity {
  const fresh = `${fileIn(directory)}.new`;
  writeFileSync(fresh, "", { mode: 0o600 });
  writeDurably(fresh, JSON.stringify(identity));
  renameSync(fresh, fileIn(directory));
  return identity;
}

export const newIdentity = ({ url, certificate }: Route): NodeIdentity => ({
  url,
  certificate,
  token: newSecret(),
  paired: false,
});
