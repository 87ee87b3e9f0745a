import { chmodSync, lstatSync, mkdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { dialSocket } from "../../ground/client/bun-socket.ts";
import { checkSocketPath } from "../../ground/client/socket-path.ts";
import { type Peer, type PeerHandler, serveLines } from "../../ground/host/line-server.ts";
import { run } from "../../ground/host/run.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";

/** A daemon that was killed while starting a runner leaves its socket open in that child until it has executed. */
const LIVENESS_TRIES = 5;
const LIVENESS_PAUSE_MS = 100;

/** Makes way for a new socket. Only a socket that nothing answers on is removed. */
export async function clearStaleSocket(path: string): Promise<void> {
  checkSocketPath(path);
  const existing = lstatSync(path, { throwIfNoEntry: false });
  if (!existing) return;
  if (!existing.isSocket()) throw new ColibriError("CONFLICT", `${path} exists and is not a socket. Move it away.`);
  for (let tries = 1; await answers(path); tries++) {
    if (tries === LIVENESS_TRIES) {
      throw new ColibriError("CONFLICT", `Another program is listening on ${path}. Stop it, or use another socket.`);
    }
    await Bun.sleep(LIVENESS_PAUSE_MS);
  }
  rmSync(path, { force: true });
}

async function answers(path: string): Promise<boolean> {
  const connection = await dialSocket(path)({ receive() {}, closed() {} }).catch(() => undefined);
  connection?.close();
  return connection !== undefined;
}

/** Listens on the operator's socket, which only its owner, and `group` if given, can connect to. */
export async function listenOnSocket(
  path: string,
  group: string | undefined,
  accept: (peer: Peer) => PeerHandler,
): Promise<{ stop(): void }> {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // Set before the socket exists, so that there is no moment at which others could connect.
  const umask = process.umask(0o177);
  let listener: ReturnType<typeof serveLines>;
  try {
    listener = serveLines(path, accept);
  } finally {
    process.umask(umask);
  }
  const stop = (): void => {
    listener.stop(true);
    rmSync(path, { force: true });
  };
  if (group !== undefined) {
    const { exitCode, stderr } = await run(["chgrp", "--", group, path]);
    if (exitCode !== 0) {
      stop();
      throw new ColibriError("INVALID_CONFIG", `socket_group: ${stderr.trim()}`);
    }
    chmodSync(path, 0o660);
  }
  return { stop };
}
