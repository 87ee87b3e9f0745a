import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { predatesBoot } from "../../ground/host/power-cuts.ts";
import { familyOf, listProcesses, type ProcessInfo, processInfo, signalAll } from "../../ground/host/processes.ts";

/** One second, in the unit of `startedAt`. */
const STARTED_TOGETHER = 100;

/** Notes a process group so that the next runner can end it if it outlives this one. One that cannot be noted is ended now. */
export function recordGroup(file: string, leader: number): void {
  const info = processInfo(leader);
  try {
    if (info) appendFileSync(file, `${leader} ${info.startedAt}\n`);
  } catch (error) {
    signalAll([{ pid: -leader }], "SIGKILL");
    throw error;
  }
}

/**
 * Whether a recorded group is still there. Bubblewrap's first process dies with its runner, and one that it has only
 * just made does not, so a group that has lost its leader counts if a member started along with that.
 */
function outlives(all: ProcessInfo[], leader: number, startedAt: string): boolean {
  const holder = all.find(({ pid }) => pid === leader);
  if (holder) return holder.startedAt === startedAt;
  return all.some((info) => {
    const later = Number(info.startedAt) - Number(startedAt);
    return info.group === leader && later >= 0 && later <= STARTED_TOGETHER;
  });
}

/** Ends what a dead runner left running. A pid that has since been given to another process is left alone. */
export function endStrays(file: string): void {
  // On Linux, start times count from boot, so after a restart they could match a stranger's.
  if (!existsSync(file) || predatesBoot(file)) return;
  const all = listProcesses();
  for (const [, leader, startedAt] of readFileSync(file, "utf8").matchAll(/^(\d+) (.*)$/gm)) {
    if (outlives(all, Number(leader), startedAt ?? "")) {
      signalAll(familyOf(Number(leader), all), "SIGKILL");
    }
  }
}
