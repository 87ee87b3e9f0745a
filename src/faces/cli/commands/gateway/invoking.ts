import type { Command } from "commander";
import { randomId } from "../../../../ground/host/ids.ts";
import type { NodeCommand } from "../../../../ground/protocol/node-commands.ts";
import { call } from "../../connect.ts";
import { duration } from "../../parsers.ts";

interface InvokeOptions {
  node?: string;
  timeout?: number;
  wait?: number;
  idempotencyKey?: string;
}

export function withInvokeOptions(command: Command): Command {
  return command
    .option("--node <node>", "its name or id; not needed when only one node has the command")
    .option("--timeout <duration>", "how long the node has (default: 30s)", duration)
    .option("--wait <duration>", "how long to wait if the gate asks for an approval", duration)
    .option("--idempotency-key <key>", "a repeat with this key gives the first result, and runs nothing");
}

export async function invoke<Payload>(
  command: Command,
  name: string,
  params?: Record<string, unknown>,
): Promise<Payload> {
  const { node, timeout, wait, idempotencyKey } = command.opts<InvokeOptions>();
  // An agent's call is held until it is answered, and is sent again after a restart. A person is told what to approve.
  const isAgent = process.env.COLIBRI_TASK !== undefined;
  const { payload } = await call(command, "node.invoke", {
    ...{ node, command: name as NodeCommand, params, timeoutMs: timeout },
    waitMs: wait ?? (isAgent ? undefined : 0),
    idempotencyKey: idempotencyKey ?? (isAgent ? randomId(16) : undefined),
  });
  return payload as Payload;
}
