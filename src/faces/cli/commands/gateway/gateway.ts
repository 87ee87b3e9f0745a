import type { Command } from "commander";
import { dialSocket } from "../../../../ground/client/bun-socket.ts";
import { Client } from "../../../../ground/client/client.ts";
import { openGateway } from "../../../../ground/client/gateway.ts";
import { resolvePaths } from "../../../../ground/config/paths.ts";
import { createLog } from "../../../../ground/host/log.ts";
import { gatewayAddress } from "../../../../ground/protocol/addresses.ts";
import { ColibriError } from "../../../../ground/protocol/errors.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { socketOption } from "../../connect.ts";
import { show } from "../../output.ts";
import { integer } from "../../parsers.ts";
import { readLogins, routeTo, writeLogins } from "./logins.ts";
import { describeListening } from "./status-fields.ts";
import { token } from "./token.ts";

async function serve(options: { port?: number; allowUnconfigured?: boolean }, command: Command): Promise<void> {
  const paths = resolvePaths(socketOption(command));
  const { mode } = (await import("../../../../ground/config/load.ts")).loadConfig(paths.config).gateway;
  if (mode !== "local" && !options.allowUnconfigured) {
    throw new ColibriError(
      "FORBIDDEN",
      `gateway.mode is ${mode ? `"${mode}"` : "not set"} in ${paths.config}. Set it to "local", or add --allow-unconfigured.`,
    );
  }
  const open = (): Promise<Client> => Client.open(dialSocket(paths.socket));
  const existing = await open().catch(() => undefined);
  const own = existing ? undefined : await (await import("../daemon/daemon.ts")).becomeDaemon(paths, createLog());
  const listening = await (existing ?? (await open())).call("gateway.open", { port: options.port });
  show(command, listening, () => `The gateway is listening on ${describeListening(listening)}`);
  await own?.stopped;
}

/** On a terminal, readline takes over the echo, and has nowhere to write it. */
async function readToken(): Promise<string> {
  const { createInterface } = await import("node:readline");
  const terminal = process.stdin.isTTY === true;
  const reader = createInterface({ input: process.stdin, terminal });
  const lines = reader[Symbol.asyncIterator]();
  if (terminal) await Bun.stderr.write("Token (hidden as you type): ");
  try {
    for await (const line of lines) if (line.trim() !== "") return line.trim();
  } finally {
    reader.close();
    if (terminal) await Bun.stderr.write("\n");
  }
  throw new ColibriError("INVALID_PARAMS", "Give the token on standard input.");
}

async function login(address: string, { fingerprint }: { fingerprint?: string }, command: Command): Promise<void> {
  const route = await routeTo(address, fingerprint);
  const fresh = { ...route, token: command.optsWithGlobals().token ?? (await readToken()) };
  (await openGateway(fresh)).close();
  writeLogins([...readLogins().filter(({ url }) => url !== route.url), fresh]);
  show(command, { url: route.url }, ({ url }) => `Signed in to ${plain(url)}.`);
}

function logout(address: string, _options: unknown, command: Command): void {
  const url = gatewayAddress(address);
  const logins = readLogins();
  if (!logins.some((login) => login.url === url)) throw new ColibriError("NOT_FOUND", `No token is kept for ${url}.`);
  writeLogins(logins.filter((login) => login.url !== url));
  show(command, { url }, () => `Forgot the token for ${plain(url)}. It stays valid until it is revoked.`);
}

export function gateway(command: Command): void {
  command
    .option("--port <port>", "listen here in place of gateway.port", integer)
    .option("--allow-unconfigured", 'listen although gateway.mode is not "local"')
    .addHelpText("after", examples("gateway", "gateway --allow-unconfigured --port 18790"))
    .action(serve);
  token(command.command("token").description("Make, list and revoke tokens"));
  command
    .command("login <address>")
    .description("Check a token from standard input, and keep it for this address")
    .option("--fingerprint <sha256>", "pin the gateway's certificate, as `colibri status` shows it there")
    .addHelpText("after", examples("gateway login wss://build.example.com:18789 --fingerprint 3f9c… < token.txt"))
    .action(login);
  command
    .command("logout <address>")
    .description("Forget the token for an address")
    .addHelpText("after", examples("gateway logout wss://build.example.com:18789"))
    .action(logout);
}
