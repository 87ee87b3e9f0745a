import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { hasFingerprint } from "../../../../ground/client/gateway.ts";
import { resolvePaths } from "../../../../ground/config/paths.ts";
import { tryLock } from "../../../../ground/host/lock.ts";
import { ColibriError } from "../../../../ground/protocol/errors.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { type NodeIdentity, newIdentity, readIdentity, writeIdentity } from "../../../../processes/node/identity.ts";
import type { NodeNews } from "../../../../processes/node/node.ts";
import { examples } from "../../command.ts";
import { gatewayOption } from "../../connect.ts";
import { show } from "../../output.ts";
import { repeated } from "../../parsers.ts";
import { routeTo } from "./logins.ts";

/** A node that was just killed may hold its lock for a moment more. */
const LOCK_WAIT_MS = 300;

interface Options {
  name?: string;
  fingerprint?: string;
  capability?: string[];
  allowRun?: boolean;
  allowTasks?: boolean;
}

function render(news: NodeNews): string {
  if (news.state === "pairing") return `Waiting to be paired. On the gateway, run: colibri nodes approve ${news.code}`;
  if (news.state === "disconnected") return `${plain(news.cause)} Trying again.`;
  const { name, id, unapproved } = news.node;
  const more =
    unapproved.length > 0 ? ` For ${unapproved.join(", ")}, run on the gateway: colibri nodes approve ${id}` : "";
  return plain(`Connected as ${name}.${more}`);
}

/** A token is never shown to another address or another certificate: either of those starts a new pairing. */
async function identityFor(directory: string, address?: string, fingerprint?: string): Promise<NodeIdentity> {
  const stored = readIdentity(directory);
  const url = address ?? stored?.url;
  if (!url) throw new ColibriError("INVALID_PARAMS", "Name the gateway: colibri node --url wss://HOST:18789");
  const isPinned = fingerprint && stored?.certificate && hasFingerprint(stored.certificate, fingerprint);
  const route = await routeTo(url, isPinned ? undefined : fingerprint);
  if (stored?.url === route.url && route.certificate === undefined) return stored;
  const fresh = newIdentity(isPinned ? { ...route, certificate: stored.certificate } : route);
  // A mistyped address must not cost the pairing that it has. That is replaced once the new one is approved.
  return stored?.paired ? fresh : writeIdentity(directory, fresh);
}

export function node(command: Command): void {
  command
    .option("--name <name>", "what to be called; the host name by default")
    .option("--fingerprint <sha256>", "pin the gateway's certificate, as `colibri status` shows it there")
    .option("--capability <name>", "offer this to tasks (repeatable)", repeated)
    .option("--allow-tasks", "take tasks, which lets the gateway run anything here")
    .option("--allow-run", "offer system.run, which runs programs as you with no sandbox")
    .addHelpText(
      "after",
      examples("node --url wss://build.example.com:18789 --fingerprint 3f9c… --allow-tasks", "node"),
    )
    .action(async (options: Options) => {
      const { NodeProcess, nodeDirectory } = await import("../../../../processes/node/node.ts");
      const paths = resolvePaths();
      const config = (await import("../../../../ground/config/load.ts")).loadConfig(paths.config);
      config.node.name = options.name ?? config.node.name;
      config.node.capabilities.push(...(options.capability ?? []));
      config.node.run ||= options.allowRun === true;
      config.node.tasks ||= options.allowTasks === true;

      const directory = nodeDirectory(paths);
      mkdirSync(directory, { recursive: true, mode: 0o700 });
      if (!tryLock(join(directory, "lock"), LOCK_WAIT_MS)) {
        throw new ColibriError("CONFLICT", `A node is already running on ${paths.state}.`);
      }
      const identity = await identityFor(directory, gatewayOption(command), options.fingerprint);
      const running = new NodeProcess(paths, config, identity, (news) => show(command, news, render));
      const signalled = new Promise((resolve) => process.on("SIGINT", resolve).on("SIGTERM", resolve));
      await Promise.race([running.run(), signalled]).finally(() => running.stop());
    });
}
