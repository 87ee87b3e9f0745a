import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { dialSocket } from "../../../../ground/client/bun-socket.ts";
import { Client } from "../../../../ground/client/client.ts";
import { removeTree } from "../../../../ground/host/files.ts";
import { launchDaemon } from "./start.ts";

interface ScratchDaemon {
  home: string;
  client: Client;
  /** Stops it and removes `root`. Ctrl-C does that too. */
  remove(): Promise<void>;
}

/** Starts a daemon of this command's own under `root`, which leaves the user's state alone. */
export async function startScratchDaemon(root: string, config: string): Promise<ScratchDaemon> {
  const home = join(root, "home");
  const socket = join(home, "colibri.sock");
  mkdirSync(home);
  writeFileSync(join(home, "config.toml"), config);
  await launchDaemon({ socket, state: home }, home);
  const client = await Client.open(dialSocket(socket));
  const remove = async (): Promise<void> => {
    process.off("SIGINT", interrupted);
    await client.call("daemon.stop", { agents: true });
    await client.closed;
    removeTree(root);
  };
  const interrupted = (): void => void remove().finally(() => process.exit(130));
  process.once("SIGINT", interrupted);
  return { home, client, remove };
}
