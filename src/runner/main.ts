import { existsSync } from "node:fs";
import { dialSocket } from "../client/bun-socket.ts";
import { Client, type Dial } from "../client/client.ts";
import { Link } from "../client/link.ts";
import { tryLock } from "../host/lock.ts";
import { attemptDirectory, taskDirectory } from "../host/task-directory.ts";
import { ColibriError } from "../protocol/errors.ts";
import type { Result } from "../protocol/methods.ts";
import { type Attempt, Ending } from "./attempt.ts";
import { carryOut, salvage } from "./course.ts";
import { Inbox } from "./inbox.ts";
import { Spool } from "./spool.ts";

/** The daemon tests the lock by taking it for an instant. */
const LOCK_WAIT_MS = 500;

/** `colibri runner ATTEMPT STATE SOCKET`, which the daemon starts. */
export async function main([id = "", state = "", socket = ""]: string[]): Promise<number> {
  await ownAttempt(id, state, dialSocket(socket));
  return 0;
}

/** Sees one attempt through to the point where the daemon has recorded its end. */
export async function ownAttempt(id: string, state: string, dial: Dial): Promise<void> {
  const directory = attemptDirectory(state, id);
  if (!tryLock(directory.lock, LOCK_WAIT_MS)) return;
  // Sockets are bound by relative path, which no length of the state directory's path can break.
  process.chdir(directory.root);

  let attached: Result<"attempt.attach"> | undefined;
  const openLink = (role: "runner" | "agent"): Link =>
    new Link(async () => {
      if (!existsSync(directory.lock)) throw new ColibriError("FENCED", "The attempt's directory was removed.");
      const client = await Client.open(dial);
      attached = await client.call("attempt.attach", { attempt: id, role });
      return client;
    });
  const daemon = openLink("runner");
  await daemon.connected();
  if (!attached) return;

  const { spec, acked, orders } = attached;
  const spool = new Spool(directory.spool, acked, daemon);
  const abort = new AbortController();
  const attempt: Attempt = {
    id,
    spec,
    task: taskDirectory(state, spec.taskId),
    directory,
    daemon,
    openAgentLink: () => openLink("agent"),
    inbox: new Inbox(),
    emit: (event) => spool.add(event),
    flushed: () => spool.flush(),
    interrupt: (outcome) => abort.abort(new Ending(outcome)),
    signal: abort.signal,
  };
  const stop = (): void => attempt.interrupt({ kind: "stopped" });
  process.on("SIGTERM", stop);

  const obey = async (): Promise<void> => {
    for (let next = orders; !next.stop; next = await daemon.call("attempt.orders", { after: attempt.inbox.last })) {
      attempt.inbox.add(next.messages);
    }
  };
  if (orders.stop) stop();
  // A daemon that refuses this runner has given its attempt up, so that stops it too.
  else obey().then(stop, stop);

  if (!spool.ended) await (existsSync(directory.started) ? salvage(attempt) : carryOut(attempt));
  await spool.flush();
}
