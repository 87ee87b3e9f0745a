import { mkdirSync } from "node:fs";
import type { Paths } from "../../ground/config/paths.ts";
import { ConfigStore } from "../../ground/config/store.ts";
import { type Clock, systemClock } from "../../ground/host/clock.ts";
import { tryLock } from "../../ground/host/lock.ts";
import type { Log } from "../../ground/host/log.ts";
import { Ledger } from "../../ground/ledger/ledger.ts";
import type { Ground, Handlers } from "../../ground/ledger/subject.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import { OPERATOR_SCOPES } from "../../ground/protocol/scopes.ts";
import { type Accept, Gateway, type Pages } from "../../subjects/gateway/gateway.ts";
import type { Lifecycle } from "../../subjects/tasks/lifecycle.ts";
import { createTasks } from "../../subjects/tasks/tasks.ts";
import { probeSandbox, type SandboxProbe } from "../runner/sandboxes/choose.ts";
import { Connection } from "./connection.ts";
import { writeLifecycle } from "./lifecycle.ts";
import { localPlacement } from "./local-placement.ts";
import { clearStaleSocket, listenOnSocket } from "./socket.ts";
import { createSubjects } from "./subjects.ts";
import { supervisor } from "./supervisor.ts";
import { systemSubject } from "./system.ts";

/** A daemon that was just killed may hold its lock for a moment more. */
const LOCK_WAIT_MS = 300;
const OPERATOR = { name: "operator", scopes: new Set(OPERATOR_SCOPES) };

export interface RunningDaemon {
  ground: Ground;
  /** Leaves runners alive, for the next daemon to adopt. */
  stop(): Promise<void>;
  stopped: Promise<void>;
}

export async function startDaemon(
  paths: Paths,
  log: Log,
  clock: Clock = systemClock,
  pages?: Pages,
): Promise<RunningDaemon> {
  for (const directory of [paths.state, paths.configDirectory]) mkdirSync(directory, { recursive: true, mode: 0o700 });
  const lock = tryLock(paths.lock, LOCK_WAIT_MS);
  if (!lock) throw new ColibriError("CONFLICT", `A daemon is already running on ${paths.state}. See: colibri status`);

  const sandbox = rememberWorkingSandbox();
  const config = new ConfigStore(paths.config);
  await clearStaleSocket(paths.socket);
  const ledger = new Ledger(paths.ledger, clock, log);
  const ground: Ground = { ledger, config, paths, clock, log };
  const tasks = createTasks(ground, (): Lifecycle => lifecycle);

  const accept: Accept = (peer, identity) => new Connection(ground, handlers, peer, identity);
  const gateway = new Gateway(ground, accept, pages);
  const { subjects: named, placements } = createSubjects(tasks, gateway);
  const subjects = Object.values(named);
  const system = systemSubject(tasks, { subjects, sandbox: sandbox.probe, stop: () => void stop() });
  subjects.push(supervisor(tasks, [localPlacement(paths, sandbox.known), ...placements]), system);
  const lifecycle = writeLifecycle(tasks, { ...named, system });
  const handlers: Handlers = Object.assign({}, ...subjects.map((subject) => subject.handlers));
  for (const subject of subjects) await subject.prepare?.();

  const socket = await listenOnSocket(paths.socket, config.current.socket_group, (peer) => accept(peer, OPERATOR));
  const stopWatchingConfig = config.watch((error) => log.error("The config file was not reloaded", error));
  for (const subject of subjects) subject.start?.();
  log.info("Ready", { socket: paths.socket, pid: process.pid });

  const { promise: stopped, resolve } = Promise.withResolvers<void>();
  let stopping = false;
  async function stop(): Promise<void> {
    if (stopping) return stopped;
    stopping = true;
    stopWatchingConfig();
    for (const subject of subjects.toReversed()) await subject.stop?.();
    ledger.close();
    // The replies to the last commit leave in the next turn.
    await new Promise(setImmediate);
    socket.stop();
    lock?.release();
    log.info("Stopped");
    resolve();
  }
  return { ground, stop, stopped };
}

/** A sandbox that works is probed once. One that does not is probed at each use, since it may have been installed. */
function rememberWorkingSandbox(): { probe(): Promise<SandboxProbe>; known(): string | undefined } {
  let known: string | undefined;
  const ask = async (): Promise<SandboxProbe> => {
    const found = await probeSandbox();
    known = found.sandbox;
    return found;
  };
  const first = ask();
  return { probe: async () => ((await first).sandbox || known ? { sandbox: known } : ask()), known: () => known };
}
