import type { NomadConfig } from "../../../ground/config/sections/gateway.ts";
import { type Pass, TICKET_VARIABLE, type Ticket } from "../../../ground/protocol/away.ts";

export const JOB_PREFIX = "colibri-";
/** Time for a runner that Nomad stops to save its work and send it back. A client allows 30 seconds at most by default. */
const KILL_TIMEOUT_NS = 30e9;

/** The capabilities that Nomad knows by itself. */
const ATTRIBUTES = new Map([
  ["linux", ["kernel.name", "linux"]],
  ["freebsd", ["kernel.name", "freebsd"]],
  ["macos", ["kernel.name", "darwin"]],
  ["x64", ["cpu.arch", "amd64"]],
  ["arm64", ["cpu.arch", "arm64"]],
]);

function constraintFor(capability: string): object {
  const [attribute, value] = ATTRIBUTES.get(capability) ?? [];
  return attribute
    ? { LTarget: `\${attr.${attribute}}`, Operand: "=", RTarget: value }
    : { LTarget: "${meta.colibri_capabilities}", Operand: "set_contains", RTarget: capability };
}

/** The job of one attempt. It holds nothing of the task, and no key but the attempt's own token. */
export function jobFor(config: NomadConfig, attemptId: string, needs: string[], pass: Pass): object {
  const { keys_file: keysFile, cache } = config;
  const ticket: Ticket = { ...pass, cache, keysFile, hidden: keysFile ? [keysFile] : [] };
  const task = {
    Name: "runner",
    // The runner makes its own sandbox, which it could not inside another driver's.
    Driver: "raw_exec",
    User: config.user,
    Config: { command: config.command, args: ["runner", attemptId, "${NOMAD_TASK_DIR}/state"] },
    Env: { [TICKET_VARIABLE]: JSON.stringify(ticket) },
    Resources: { CPU: config.cpu, MemoryMB: Math.ceil(config.memory / 2 ** 20) },
    KillSignal: "SIGTERM",
    KillTimeout: KILL_TIMEOUT_NS,
  };
  return {
    ID: JOB_PREFIX + attemptId,
    Type: "batch",
    Namespace: config.namespace,
    NodePool: config.node_pool,
    Datacenters: config.datacenters,
    Constraints: needs.map(constraintFor),
    TaskGroups: [
      {
        Name: "attempt",
        Count: 1,
        // Only Colibri knows whether a task may run again.
        RestartPolicy: { Attempts: 0, Mode: "fail" },
        ReschedulePolicy: { Attempts: 0, Unlimited: false },
        Disconnect: { Replace: false },
        Tasks: [task],
      },
    ],
  };
}
