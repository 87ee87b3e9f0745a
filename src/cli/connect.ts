import type { Command } from "commander";
import { dialSocket } from "../client/bun-socket.ts";
import { type CallArguments, Client } from "../client/client.ts";
import { Link } from "../client/link.ts";
import { locateSocket } from "../client/socket-path.ts";
import type { MethodName, Result } from "../protocol/methods.ts";

export function addConnectionOptions(program: Command): void {
  program.option("--socket <path>", "the daemon's socket");
}

export function socketOption(command: Command): string | undefined {
  return command.optsWithGlobals<{ socket?: string }>().socket;
}

export function connect(command: Command): Promise<Client> {
  return Client.open(dialSocket(locateSocket(socketOption(command))));
}

/** Makes one call on a connection of its own. */
export async function call<Name extends MethodName>(
  command: Command,
  method: Name,
  ...params: CallArguments<Name>
): Promise<Result<Name>> {
  return (await connect(command)).call(method, ...params);
}

/** For commands that watch: the daemon must be up now, and may restart later. */
export async function keepConnected(command: Command): Promise<Link> {
  const first = [await connect(command)];
  return new Link(async () => first.pop() ?? connect(command));
}
