import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { familyOf, listProcesses, processInfo, signalAll } from "../host/processes.ts";

/** Notes a process group so that the next runner can end it if it outlives this one. */
export function recordGroup(file: string, leader: number): void {
  const info = processInfo(leader);
  if (info) appendFileSync(file, `${leader} ${info.startedAt}\n`);
}

/** Ends what a dead runner left running. A pid that has since been given to another process is left alone. */
export function endStrays(file: string): void {
  if (!existsSync(file)) return;
  const all = listProcesses();
  for (const [, leader, startedAt] of readFileSync(file, "utf8").matchAll(/^(\d+) (.*)$/gm)) {
    if (all.some((info) => info.pid === Number(leader) && info.startedAt === startedAt)) {
      signalAll(familyOf(Number(leader), all), "SIGKILL");
    }
  }
}
