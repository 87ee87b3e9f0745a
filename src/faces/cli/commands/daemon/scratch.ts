import { mkdirSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { dialSocket } from "../../../../ground/client/bun-socket.ts";
import { Client } from "../../../../ground/client/client.ts";
import { removeTree } from "../../../../ground/host/files.ts";
import { waitForLock } from "../../../../ground/host/lock.ts";
import { launchDaemon } from "./start.ts";

const LOCK_WAIT_MS = 30_000;
const INTERRUPTIONS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export interface ScratchDaemon {
  home: string;
  client: Client;
  /** Kills it, and starts it again after `meanwhile`, which must not throw. `client` is then the new one's. */
  crash(meanwhile: () => Promise<void>): Promise<void>;
  /** Stops it and removes `root`. So do Ctrl-C and a closed terminal. */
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
  /** Settles once the daemon that is starting, or starting again, is up. */
  let latest = launch();
  let removal: Promise<void> | undefined;
  const stop = async (): Promise<void> => {
    const client = await latest.catch(() => undefined);
    await client?.call("daemon.stop", { agents: true });
    await client?.closed;
    removeTree(root);
  };
  const remove = (): Promise<void> => {
    removal ??= stop();
    return removal;
  };
  // The handlers stay until all is gone, so that a second Ctrl-C does not cut that short.
  const interrupted = (signal: NodeJS.Signals): void =>
    void remove().finally(() => process.exit(128 + constants.signals[signal]));
  const finish = (): Promise<void> =>
    remove().finally(() => {
      for (const signal of INTERRUPTIONS) process.off(signal, interrupted);
    });
  for (const signal of INTERRUPTIONS) process.on(signal, interrupted);

  const daemon: ScratchDaemon = {
    home,
    client: await latest.catch((error: unknown) => finish().then(() => Promise.reject(error))),
    async crash(meanwhile) {
      if (removal) throw new Error("It was interrupted.");
      process.kill(pid, "SIGKILL");
      latest = daemon.client.closed.then(meanwhile).then(async () => {
        // Its socket closes before its lock is free.
        (await waitForLock(join(home, "daemon.lock"), AbortSignal.timeout(LOCK_WAIT_MS))).release();
        return launch();
      });
      daemon.client = await latest;
    },
    remove: finish,
  };
  return daemon;
}
