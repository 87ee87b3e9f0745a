import { existsSync, mkdirSync, readFileSync, rmdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Limits } from "../../../ground/protocol/attempt-spec.ts";

const ROOT = "/sys/fs/cgroup";

/** Limits that the kernel holds. */
export interface Cgroup {
  /** The command that runs `argv` inside it. */
  enter(argv: string[]): string[];
  /** The limit that has been hit, if any. */
  exceeded(): "memory" | "processes" | undefined;
}

interface Layout {
  memory: string;
  pids: string;
  unified: boolean;
}

/**
 * Where an attempt's groups go. Version 1 nests them under this process's own. Version 2 allows no processes beside
 * child groups, so there it is a sibling, which works where systemd has delegated the parent to this user.
 */
function layoutFor(attemptId: string): Layout | undefined {
  if (process.platform !== "linux") return undefined;
  const name = `colibri-${attemptId}`;
  const own = readFileSync("/proc/self/cgroup", "utf8");
  const [memory, pids, unified] = ["memory", "pids", ""].map(
    (controller) => new RegExp(`^\\d+:${controller}:(.*)$`, "m").exec(own)?.[1],
  );
  if (memory && pids)
    return { memory: join(ROOT, "memory", memory, name), pids: join(ROOT, "pids", pids, name), unified: false };
  if (!unified?.includes("/user@")) return undefined;
  const group = join(ROOT, dirname(unified), name);
  return { memory: group, pids: group, unified: true };
}

const counted = (file: string, counter: string): boolean =>
  new RegExp(`^${counter} [1-9]`, "m").test(readFileSync(file, "utf8"));

/** Gives undefined where this user cannot make control groups. */
export function makeCgroup(attemptId: string, limits: Limits): Cgroup | undefined {
  const layout = layoutFor(attemptId);
  if (!layout) return undefined;
  const { memory, pids, unified } = layout;
  const groups = [...new Set([memory, pids])];
  try {
    for (const group of groups) if (!existsSync(group)) mkdirSync(group);
    writeFileSync(join(memory, unified ? "memory.max" : "memory.limit_in_bytes"), String(limits.memory), {
      flag: "r+",
    });
    writeFileSync(join(pids, "pids.max"), String(limits.processes), { flag: "r+" });
    // Otherwise a runaway process swaps, and is never stopped. A kernel that does not count swap has no such file.
    const swap = join(memory, unified ? "memory.swap.max" : "memory.memsw.limit_in_bytes");
    if (existsSync(swap)) writeFileSync(swap, unified ? "0" : String(limits.memory), { flag: "r+" });
  } catch {
    return undefined;
  }
  // Moving one thread, as `tasks` does, skips the system-wide pause that moving a process costs.
  const doors = groups.map((group) => join(group, unified ? "cgroup.procs" : "tasks"));
  const joinAll = `${doors.map(() => 'echo 0 > "$1" && shift').join(" && ")} && exec "$@"`;
  return {
    enter: (argv) => ["/bin/sh", "-c", joinAll, "sh", ...doors, ...argv],
    exceeded() {
      if (counted(join(memory, unified ? "memory.events" : "memory.oom_control"), "oom_kill")) return "memory";
      return counted(join(pids, "pids.events"), "max") ? "processes" : undefined;
    },
  };
}

/** A group cannot go until the kernel has reaped its last process, which takes a moment after a sandbox ends. */
export async function removeCgroup(attemptId: string): Promise<void> {
  const layout = layoutFor(attemptId);
  for (const group of layout ? [layout.memory, layout.pids] : []) {
    for (let tries = 0; tries < 50 && existsSync(group); tries++)
      await Promise.try(() => rmdirSync(group)).catch(() => Bun.sleep(20));
  }
}
