import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { dialSocket } from "../../../../ground/client/bun-socket.ts";
import { Client } from "../../../../ground/client/client.ts";
import { removeTree } from "../../../../ground/host/files.ts";
import { waitForLock } from "../../../../ground/host/lock.ts";
import { launchDaemon } from "./start.ts";

const LOCK_WAIT_MS = 30_000;

export interface ScratchDaemon {
  home: string;
  client: Client;
  /** Kills it, and starts it again after `meanwhile`. `client` is then the new one's. */
  crash(meanwhile: () => Promise<void>): Promise<void>;
  /** Stops it and removes `root`. Ctrl-C does that too. */
  remove(): Promise<void>;
}

/** Starts a daemon of this command's own under `root`, which leaves the user's state alone. */
export async function startScratchDaemon(root: string, config: string): Promise<ScratchDaemon> {
  const home = join(root, "home");
  const socket = join(home, "colibri.sock");
  mkdirSync(home, { recursive: true });
  writeFileSync(join(home, "config.toml"), config);
  let pid = 0;
  const launch = async (): Promise<Client> => {
    pid = await launchDaemon({ socket, state: home }, home);
    return Client.open(dialSocket(socket));
  };
  let isUp: Promise<unknown> = Promise.resolve();
  const daemon: ScratchDaemon = {
    home,
    client: await launch(),
    async crash(meanwhile) {
      process.kill(pid, "SIGKILL");
      const restart = async (): Promise<void> => {
        // Its socket closes before its lock is free.
        (await waitForLock(join(home, "daemon.lock"), AbortSignal.timeout(LOCK_WAIT_MS))).release();
        daemon.client = await launch();
      };
      isUp = daemon.client.closed.then(meanwhile).finally(restart);
      await isUp;
    },
    async remove() {
      process.off("SIGINT", interrupted);
      await isUp.catch(() => {});
      await daemon.client.call("daemon.stop", { agents: true });
      await daemon.client.closed;
      removeTree(root);
    },
  };
  const interrupted = (): void => void daemon.remove().finally(() => process.exit(130));
  process.once("SIGINT", interrupted);
  return daemon;
}
