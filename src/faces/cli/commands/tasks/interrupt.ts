import type { Client } from "../../../../ground/client/client.ts";
import { warn } from "../../output.ts";

/** Ctrl-C ends only this command, so it says what goes on without it. Dying of the signal also ends a shell's loop. */
export function warnOnInterrupt(text: string): void {
  process.once("SIGINT", () => void warn(text).finally(() => process.kill(process.pid, "SIGINT")));
}

export const INTERRUPTIONS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export type Tie = <Submitted extends { task: { id: string } }>(submitting: Promise<Submitted>) => Promise<Submitted>;

/** For tasks that are of no use without this command. If it is interrupted, it first cancels each that was tied to it. */
export function cancelOnInterrupt(client: Client): Tie {
  const cancels: (() => Promise<unknown>)[] = [];
  for (const signal of INTERRUPTIONS) {
    process.once(signal, async () => {
      await Promise.allSettled(cancels.map((cancel) => cancel()));
      process.kill(process.pid, signal);
    });
  }
  return (submitting) => {
    cancels.push(async () => client.call("task.cancel", { id: (await submitting).task.id }));
    return submitting;
  };
}
