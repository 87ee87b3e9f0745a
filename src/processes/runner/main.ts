import { existsSync } from "node:fs";
import { dialSocket } from "../../ground/client/bun-socket.ts";
import { Client } from "../../ground/client/client.ts";
import { Link } from "../../ground/client/link.ts";
import { tryLock } from "../../ground/host/lock.ts";
import {
  attemptDirectory,
  checkDirectory,
  reviewDirectory,
  type TaskDirectory,
  taskDirectory,
} from "../../ground/host/task-directory.ts";
import type { AttemptSpec } from "../../ground/protocol/attempt-spec.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Result } from "../../ground/protocol/methods.ts";
import { type Attempt, Ending } from "./attempt.ts";
import { carryOut, salvage } from "./course.ts";
import { waitFor } from "./deadline.ts";
import { untilRoom } from "./full-disk.ts";
import { Inbox } from "./inbox.ts";
import { Spool } from "./spool.ts";

/** The daemon tests the lock by taking it for an instant. */
const LOCK_WAIT_MS = 500;

/** What a runner does besides when it is on another machine than the daemon. */
export interface Away {
  /** Makes the runner's own link, which sends files ahead of the calls that need them. */
  link(open: () => Promise<Client>): Link;
  /** Takes the lease and makes the attempt's paths this machine's. It throws if another runner has the attempt. */
  arrive(attempt: Attempt): Promise<void>;
  /** Brings over the repository and the task's files. */
  fetch(attempt: Attempt): Promise<void>;
}

/** What an agent asks of the daemon waits out its absence and a full disk, and neither counts against the deadline. */
class AgentLink extends Link {
  override async request(method: string, params?: unknown): Promise<unknown> {
    await waitFor(this.connected());
    return untilRoom(() => super.request(method, params));
  }
}

/** `colibri runner ATTEMPT STATE SOCKET`, which the daemon starts. On another machine a ticket stands for the socket. */
export async function main([id = "", state = "", socket]: string[]): Promise<number> {
  if (socket) await ownAttempt(id, state, () => Client.open(dialSocket(socket)));
  else await (await import("./away/visit.ts")).visit(id, state, ownAttempt);
  return 0;
}

function filesOf(state: string, id: string, { taskId, check, repo, review }: AttemptSpec): TaskDirectory {
  if (review) return reviewDirectory(state, taskId, review.site);
  return check && repo ? checkDirectory(state, id) : taskDirectory(state, taskId);
}

/** Sees one attempt through to the point where the daemon has recorded its end. */
async function ownAttempt(id: string, state: string, open: () => Promise<Client>, away?: Away): Promise<void> {
  const directory = attemptDirectory(state, id);
  if (!tryLock(directory.lock, LOCK_WAIT_MS)) return;
  // Sockets are bound by relative path, which no length of the state directory's path can break.
  process.chdir(directory.root);

  let attached: Result<"attempt.attach"> | undefined;
  const attachAs = (role: "runner" | "agent") => async (): Promise<Client> => {
    if (!existsSync(directory.lock)) throw new ColibriError("FENCED", "The attempt's directory was removed.");
    const client = await open();
    attached = await client.call("attempt.attach", { attempt: id, role });
    return client;
  };
  const daemon = away?.link(attachAs("runner")) ?? new Link(attachAs("runner"));
  await daemon.connected();
  if (!attached) return;

  const { spec, acked, orders } = attached;
  const spool = new Spool(directory.spool, acked, daemon);
  const abort = new AbortController();
  const attempt: Attempt = {
    id,
    spec,
    task: filesOf(state, id, spec),
    directory,
    daemon,
    openAgentLink: () => new AgentLink(attachAs("agent")),
    inbox: new Inbox(),
    emit(event) {
      spool.add(event);
      attempt.onEvent?.();
    },
    flushed: () => spool.flush(),
    interrupt: (outcome) => abort.abort(new Ending(outcome)),
    signal: abort.signal,
  };
  const stop = (): void => attempt.interrupt({ kind: "stopped" });
  process.on("SIGTERM", stop);
  await away?.arrive(attempt);

  const obey = async (): Promise<void> => {
    for (let next = orders; !next.stop; next = await daemon.call("attempt.orders", { after: attempt.inbox.last })) {
      attempt.inbox.add(next.messages);
    }
  };
  if (orders.stop) stop();
  // A daemon that refuses this runner has given its attempt up, so that stops it too.
  else obey().then(stop, stop);

  if (!spool.ended && existsSync(directory.started)) {
    await salvage(attempt);
  } else if (!spool.ended) {
    await away?.fetch(attempt);
    await carryOut(attempt);
  }
  await spool.flush();
}
