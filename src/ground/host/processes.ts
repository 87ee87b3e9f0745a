import { readdirSync, readFileSync } from "node:fs";

const PAGE_BYTES = 4096;

export interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  /** In hundredths of a second. With the pid, it tells a process from a later one that was given the same number. */
  startedAt: string;
  threads: number;
  residentBytes: number;
}

function readProc(pid: string): ProcessInfo[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    // The name before these fields may hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (fields[0] === "Z") return [];
    const [parent, group, threads, pages] = [1, 2, 17, 21].map((index) => Number(fields[index])) as [
      number,
      number,
      number,
      number,
    ];
    return [
      { pid: Number(pid), parent, group, startedAt: fields[19] ?? "", threads, residentBytes: pages * PAGE_BYTES },
    ];
  } catch {
    return [];
  }
}

/** For systems with no /proc. `ps` gives a start in the words of its locale and time zone, so both are fixed. */
export function readPs(selection: string[]): ProcessInfo[] {
  const columns = ["pid=", "ppid=", "pgid=", "rss=", "stat=", "lstart="].flatMap((column) => ["-o", column]);
  const { stdout } = Bun.spawnSync(["/bin/ps", ...selection, ...columns], { env: { LC_ALL: "C", TZ: "UTC0" } });
  return [...stdout.toString().matchAll(/^ *(\d+) +(\d+) +(\d+) +(\d+) +[^Z ]\S* +(.*)$/gm)].map((row) => ({
    pid: Number(row[1]),
    parent: Number(row[2]),
    group: Number(row[3]),
    startedAt: String(Date.parse(`${row[5]} UTC`) / 10),
    threads: 1,
    residentBytes: Number(row[4]) * 1024,
  }));
}

export function processInfo(pid: number): ProcessInfo | undefined {
  return (process.platform === "linux" ? readProc(String(pid)) : readPs(["-p", String(pid)]))[0];
}

export function listProcesses(): ProcessInfo[] {
  if (process.platform !== "linux") return readPs(["-ax"]);
  return readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) ? readProc(name) : []));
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

/** Those of an earlier listing that have not ended since. */
export function stillRunning(earlier: ProcessInfo[]): ProcessInfo[] {
  const starts = new Map(listProcesses().map(({ pid, startedAt }) => [pid, startedAt]));
  return earlier.filter(({ pid, startedAt }) => starts.get(pid) === startedAt);
}
