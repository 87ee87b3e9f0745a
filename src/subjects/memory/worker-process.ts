import type { Subprocess } from "bun";
import { keptProgram } from "../../ground/host/kept-program.ts";
import { ownEnv } from "../../ground/host/self.ts";

export type Worker = Subprocess<"pipe", "pipe", "pipe">;

/** Starts a job of `worker.ts`. It ends by itself when the daemon does, since that closes its input. */
export function startWorker(job: "index" | "graph", ...files: string[]): Worker {
  // A process that lowers its own priority leaves its collector's and compiler's threads where they were, on Linux.
  const lowered = job === "index" ? ["nice", "-n", "19"] : [];
  return Bun.spawn([...lowered, keptProgram(), "memory", "worker", job, ...files], {
    env: ownEnv(),
    stdin: "pipe",
    stderr: "pipe",
  });
}

export async function endWorker(worker: Worker | undefined): Promise<void> {
  worker?.kill("SIGKILL");
  await worker?.exited;
}

/** Why a worker that has ended did so. */
export async function failureOf(worker: Worker): Promise<string> {
  return (await worker.stderr.text()).trim() || `Its process ended with ${worker.signalCode ?? (await worker.exited)}.`;
}
