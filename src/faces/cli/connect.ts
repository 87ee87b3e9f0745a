import type { Command } from "commander";
import { dialSocket } from "../../ground/client/bun-socket.ts";
import { type CallArguments, Client } from "../../ground/client/client.ts";
import { Link } from "../../ground/client/link.ts";
import { locateSocket } from "../../ground/client/locating.ts";
import { usualGateway } from "../../ground/config/remote.ts";
import type { MethodName, Result } from "../../ground/protocol/methods.ts";

export function addConnectionOptions(program: Command): void {
  program
    .option("--socket <path>", "the daemon's socket")
    .option("--url <address>", "a gateway to use in place of the local daemon")
    .option("--token <token>", "its token; other users can see this, unlike COLIBRI_TOKEN");
}

export function socketOption(command: Command): string | undefined {
  return command.optsWithGlobals<{ socket?: string }>().socket;
}

/** The address of the gateway that this command is for, or undefined for the local daemon. */
export function gatewayOption(command: Command): string | undefined {
  const { socket, url } = command.optsWithGlobals<{ socket?: string; url?: string }>();
  return url ?? (socket || process.env.COLIBRI_DAEMON_SOCKET ? undefined : usualGateway());
}

export async function connect(command: Command): Promise<Client> {
  const url = gatewayOption(command);
  if (url === undefined) return Client.open(dialSocket(locateSocket(socketOption(command))));
  return (await import("./commands/gateway/logins.ts")).connectTo(url, command.optsWithGlobals().token);
}

/** Makes one call on a connection of its own. */
export async function call<Name extends MethodName>(
  command: Command,
  method: Name,
  ...params: CallArguments<Name>
): Promise<Result<Name>> {
  return (await connect(command)).call(method, ...params);
}

/** For commands that watch: the daemon must be up now, and may restart later. Each connection goes through `prepare`. */
export async function keepConnected(command: Command, prepare?: (client: Client) => Promise<void>): Promise<Link> {
  const first = [await connect(command)];
  return new Link(async () => {
    const client = first.pop() ?? (await connect(command));
    await prepare?.(client);
    return client;
  });
}
