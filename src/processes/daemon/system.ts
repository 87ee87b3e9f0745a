import { hostname } from "node:os";
import { VERSION } from "../../ground/host/self.ts";
import { verifyChain } from "../../ground/ledger/audit.ts";
import type { Subject } from "../../ground/ledger/subject.ts";
import type { Status } from "../../ground/protocol/methods/system.ts";
import { dayOf } from "../../subjects/cost/days.ts";
import { liveAttempts } from "../../subjects/tasks/attempt-row.ts";
import type { Reacting } from "../../subjects/tasks/lifecycle.ts";
import { laneOf, taskByNo } from "../../subjects/tasks/row.ts";
import type { State } from "../../subjects/tasks/states.ts";
import { stopAttempt, stopInto } from "../../subjects/tasks/steering.ts";
import type { Tasks } from "../../subjects/tasks/tasks.ts";
import type { SandboxProbe } from "../runner/sandboxes/choose.ts";
import { runChecks } from "./checks.ts";
import { subscribe } from "./subscriptions.ts";

/** Lets the reply to `daemon.stop` leave before the socket closes. */
const LAST_REPLY_MS = 10;

const INTERRUPTED: State = {
  status: "failed",
  reason: "interrupted",
  detail: "Stopped with the daemon. A command is not run a second time unless you retry it.",
};

interface Daemon {
  subjects: Subject[];
  sandbox(): Promise<SandboxProbe>;
  stop(): void;
}

/** The methods that concern the daemon as a whole. */
export function systemSubject(tasks: Tasks, daemon: Daemon): Reacting<"holds"> {
  const { config, ledger, paths } = tasks;

  let stopping = false;

  const status = async (): Promise<Status> => {
    const { sandbox, problem } = await daemon.sandbox();
    const own = {
      version: VERSION,
      pid: process.pid,
      uptimeMs: Math.round(performance.now()),
      host: { name: hostname(), platform: process.platform, arch: process.arch },
      paths: { config: paths.config, state: paths.state, socket: paths.socket },
      confinement: config.current.sandbox === "none" ? { sandbox: "none" } : { sandbox: sandbox ?? "none", problem },
      seq: ledger.head.seq,
      configProblem: config.problem,
    };
    return Object.assign(own, ...daemon.subjects.map((subject) => subject.status?.()));
  };

  const stopAgents = async (signal: AbortSignal): Promise<void> => {
    stopping = true;
    await ledger.write((tx) => {
      for (const attempt of liveAttempts(tx)) {
        const task = taskByNo(tx, attempt.task);
        if (attempt.role !== "work") stopAttempt(tasks, tx, attempt);
        else stopInto(tasks, tx, task, laneOf(task).by === "command" ? INTERRUPTED : { status: "queued" });
      }
    });
    for (let [live] = liveAttempts(ledger); live; [live] = liveAttempts(ledger)) {
      await tasks.activity.next(live.task, signal);
    }
  };

  return {
    holds: () => (stopping ? { reason: "stopping", detail: "The daemon is stopping." } : undefined),
    handlers: {
      status: { read: status },
      ping: { read: () => ({ today: dayOf(tasks.clock.now()), configReads: config.reloads }) },
      "events.subscribe": { read: (params, caller) => subscribe(ledger, params, caller) },
      "audit.verify": { read: ({ head }) => verifyChain(ledger, head) },
      "system.check": { read: async () => ({ checks: await runChecks(paths) }) },
      "connection.narrow": {
        read({ scopes }, caller) {
          caller.scopes = new Set(scopes.filter((scope) => caller.scopes.has(scope)));
          return { scopes: [...caller.scopes] };
        },
      },
      "config.reload": {
        act() {
          config.reload();
          return {};
        },
      },
      "daemon.stop": {
        async act({ agents }) {
          // The stop goes ahead even if whoever asked for it leaves.
          if (agents) await stopAgents(new AbortController().signal);
          tasks.clock.after(LAST_REPLY_MS, daemon.stop);
          return { running: liveAttempts(ledger).length };
        },
      },
    },
  };
}
