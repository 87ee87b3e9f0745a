import { warn } from "../../output.ts";

/** Ctrl-C ends only this command, so it says what goes on without it. Dying of the signal also ends a shell's loop. */
export function warnOnInterrupt(text: string): void {
  process.once("SIGINT", () => void warn(text).finally(() => process.kill(process.pid, "SIGINT")));
}
