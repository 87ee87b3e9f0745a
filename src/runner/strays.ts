import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { familyOf, listProcesses, signalAll } from "../host/processes.ts";

/** Notes a process group that would outlive this runner, so that the next one can end it. */
export function recordGroup(file: string, leader: number): void {
  const info = listProcesses().find(({ pid }) => pid === leader);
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
