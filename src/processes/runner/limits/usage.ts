import { existsSync, readdirSync, readFileSync } from "node:fs";
import { familyOf, listProcesses, type ProcessInfo, processInfo } from "../../../ground/host/processes.ts";
import type { Box } from "../box.ts";

/** Linux can name a process's children, which spares a look at every process on the machine. */
const NAMES_CHILDREN = existsSync("/proc/thread-self/children");

function childrenOf(pid: number): number[] {
  try {
    const lists = readdirSync(`/proc/${pid}/task`).map((id) =>
      readFileSync(`/proc/${pid}/task/${id}/children`, "utf8"),
    );
    return lists.join(" ").split(" ").filter(Boolean).map(Number);
  } catch {
    // It has ended, or one of its threads has.
    return listProcesses().flatMap((info) => (info.parent === pid ? info.pid : []));
  }
}

/** All that runs in the attempt's sandboxes. */
export function processesIn(box: Box): ProcessInfo[] {
  const leaders = [...box.running].map(({ pid }) => pid);
  // Only in a sandbox does an orphan stay a descendant.
  if (!NAMES_CHILDREN || box.confinement === "none") {
    const all = listProcesses();
    return leaders.flatMap((pid) => familyOf(pid, all));
  }
  const family = new Set(leaders);
  for (const pid of family) for (const child of childrenOf(pid)) family.add(child);
  return [...family].flatMap((pid) => processInfo(pid) ?? []);
}

/** Resident sizes count shared pages once for each process. Linux can share them out, at some cost. */
export function proportionalBytes({ pid, residentBytes }: ProcessInfo): number {
  try {
    return Number(/^Pss:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))?.[1] ?? 0) * 1024;
  } catch {
    return residentBytes;
  }
}
