import { readdirSync, readFileSync } from "node:fs";

export interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  /** With the pid, this tells a process from a later one that was given the same number. */
  startedAt: string;
}

function readProc(pid: string): ProcessInfo[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    // The name before these fields may hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (fields[0] === "Z") return [];
    return [{ pid: Number(pid), parent: Number(fields[1]), group: Number(fields[2]), startedAt: fields[19] ?? "" }];
  } catch {
    return [];
  }
}

export function listProcesses(): ProcessInfo[] {
  if (process.platform === "linux")
    return readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) ? readProc(name) : []));
  const columns = ["pid=", "ppid=", "pgid=", "lstart="].flatMap((column) => ["-o", column]);
  const { stdout } = Bun.spawnSync(["ps", "-ax", ...columns]);
  return [...stdout.toString().matchAll(/^\s*(\d+)\s+(\d+)\s+(\d+)\s+(.*)$/gm)].map(
    ([, pid, parent, group, start = ""]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      startedAt: start,
    }),
  );
}

/** A group leader's whole family: its group, and all that descends from any of them. */
export function familyOf(leader: number, all: ProcessInfo[] = listProcesses()): ProcessInfo[] {
  const children = Map.groupBy(all, ({ parent }) => parent);
  const family = new Set(all.filter(({ group }) => group === leader));
  for (const member of family) for (const child of children.get(member.pid) ?? []) family.add(child);
  return [...family];
}

export function signalAll(processes: Pick<ProcessInfo, "pid">[], signal: NodeJS.Signals): void {
  for (const { pid } of processes) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has ended already.
    }
  }
}
