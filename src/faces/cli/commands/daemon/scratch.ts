import { mkdirSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { dialSocket } from "../../../../ground/client/bun-socket.ts";
import { Client } from "../../../../ground/client/client.ts";
import { checkSocketPath } from "../../../../ground/client/socket-path.ts";
import { waitForLock } from "../../../../ground/host/lock.ts";
import { INTERRUPTIONS } from "../tasks/interrupt.ts";
import { SCRATCH_HOME } from "./scratch-folder.ts";
import { launchDaemon } from "./start.ts";

const LOCK_WAIT_MS = 30_000;

/** For git in a scratch repository. The user's own settings could sign, filter or ignore its files, or run hooks on them. */
export const PLAIN_GIT: Record<string, string | undefined> = {
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_CONFIG_PARAMETERS: undefined,
  GIT_CONFIG_COUNT: "2",
  GIT_CONFIG_KEY_0: "core.excludesFile",
  GIT_CONFIG_VALUE_0: "/dev/null",
  GIT_CONFIG_KEY_1: "core.attributesFile",
  GIT_CONFIG_VALUE_1: "/dev/null",
};

export interface ScratchDaemon {
  home: string;
  client: Client;
  /** Kills it, and starts it again after `meanwhile`, which must not throw. `client` is then the new one's. */
  crash(meanwhile: () => Promise<void>): Promise<void>;
  /** Ctrl-C and a closed terminal stop it too, and then end this process. */
  stop(): Promise<void>;
}

/** Starts a daemon of this command's own in a `scratchFolder`. It leaves the user's state and their herdr alone. */
export async function startScratchDaemon(root: string, config: object): Promise<ScratchDaemon> {
  const home = join(root, SCRATCH_HOME);
  const socket = join(home, "colibri.sock");
  checkSocketPath(socket, "TMPDIR");
  const env = { ...PLAIN_GIT, COLIBRI_HOME: home, TMPDIR: join(root, "tmp") };
  for (const folder of [home, env.TMPDIR]) mkdirSync(folder, { recursive: true });
  // A nearly full disk is no reason to hold so little work.
  const always = { herdr: { enabled: false }, limits: { min_free_disk: "20MB" } };
  writeFileSync(join(home, "config.toml"), Bun.TOML.stringify({ ...config, ...always }) ?? "");
  let pid = 0;
  const launch = async (): Promise<Client> => {
    pid = await launchDaemon({ socket, state: home }, env);
    return Client.open(dialSocket(socket));
  };
  /** Settles once the daemon that is starting, or starting again, is up. */
  let latest = launch();
  let stopping: Promise<void> | undefined;
  const stop = async (): Promise<void> => {
    const client = await latest.catch(() => undefined);
    await client?.call("daemon.stop", { agents: true });
    await client?.closed;
  };
  const stopOnce = (): Promise<void> => {
    stopping ??= stop();
    return stopping;
  };
  // The handlers stay until all is gone, so that a second Ctrl-C does not cut that short.
  const interrupted = (signal: NodeJS.Signals): void =>
    void stopOnce().finally(() => process.exit(128 + constants.signals[signal]));
  const finish = (): Promise<void> =>
    stopOnce().finally(() => {
      for (const signal of INTERRUPTIONS) process.off(signal, interrupted);
    });
  for (const signal of INTERRUPTIONS) process.on(signal, interrupted);

  const daemon: ScratchDaemon = {
    home,
    client: await latest.catch((error: unknown) => finish().then(() => Promise.reject(error))),
    async crash(meanwhile) {
      if (stopping) throw new Error("It was interrupted.");
      process.kill(pid, "SIGKILL");
      latest = daemon.client.closed.then(meanwhile).then(async () => {
        // Its socket closes before its lock is free.
        (await waitForLock(join(home, "daemon.lock"), AbortSignal.timeout(LOCK_WAIT_MS))).release();
        return launch();
      });
      daemon.client = await latest;
    },
    stop: finish,
  };
  return daemon;
}
