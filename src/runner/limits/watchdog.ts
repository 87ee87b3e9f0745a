import { readFileSync } from "node:fs";
import { freeDiskBytes } from "../../host/files.ts";
import { familyOf, listProcesses, type ProcessInfo } from "../../host/processes.ts";
import { run } from "../../host/run.ts";
import type { Limits } from "../../protocol/attempt-spec.ts";
import { formatSize } from "../../protocol/wording.ts";
import type { Attempt } from "../attempt.ts";
import type { Box } from "../box.ts";
import { makeCgroup } from "./cgroup.ts";

const SHORTEST_INTERVAL_MS = 1000;
/** A look at every process grows dear on a busy machine, so it gets at most this share of the runner's time. */
const DUTY = 0.002;

export interface Watchdog {
  /** Looks now at the limits on memory and processes. */
  check(): void;
  stop(): void;
}

/** Resident sizes count shared pages once for each process. Linux can share them out, at some cost. */
function proportionalBytes({ pid, residentBytes }: ProcessInfo): number {
  try {
    return Number(/^Pss:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))?.[1] ?? 0) * 1024;
  } catch {
    return residentBytes;
  }
}

function measure(box: Box, limits: Limits): "memory" | "processes" | undefined {
  const all = listProcesses();
  const family = [...box.running].flatMap(({ pid }) => familyOf(pid, all));
  const total = (of: (info: ProcessInfo) => number): number => family.reduce((sum, info) => sum + of(info), 0);
  if (total(({ threads }) => threads) > limits.processes) return "processes";
  const over = total(({ residentBytes }) => residentBytes) > limits.memory && total(proportionalBytes) > limits.memory;
  return over ? "memory" : undefined;
}

/** Adding up a workspace is slow, so it is done only when the whole disk has grown enough for the task to be over. */
function diskMeter(root: string, limit: number): (free: number) => Promise<boolean> {
  let mayUse = limit;
  let lastFree = freeDiskBytes(root);
  return async (free) => {
    mayUse -= Math.max(0, lastFree - free);
    lastFree = free;
    if (mayUse > limit / 2) return false;
    const used = Number.parseInt((await run(["du", "-sk", root])).stdout, 10) * 1024;
    mayUse = limit - used + limit / 2;
    return used > limit;
  };
}

/** Holds the attempt to its limits: through a control group where there can be one, and by measuring otherwise. */
export function enforceLimits(attempt: Attempt, box: Box): Watchdog {
  const { limits } = attempt.spec;
  const { root } = attempt.task;
  const overDisk = diskMeter(root, limits.disk);
  box.cgroup = makeCgroup(attempt.id, limits);

  const overLimit = (what: keyof Limits): void => {
    const amount = what === "processes" ? limits[what] : formatSize(limits[what]);
    attempt.interrupt({
      kind: "failed",
      reason: "resource",
      detail: `It went over limits.${what}, which is ${amount}.`,
    });
  };
  const check = (): void => {
    const exceeded = box.cgroup ? box.cgroup.exceeded() : measure(box, limits);
    if (exceeded) overLimit(exceeded);
  };
  const patrol = async (): Promise<void> => {
    const began = performance.now();
    check();
    const interval = Math.max(SHORTEST_INTERVAL_MS, (performance.now() - began) / DUTY);
    const free = freeDiskBytes(root);
    if (await overDisk(free)) overLimit("disk");
    if (free < limits.diskFloor) {
      attempt.interrupt({ kind: "parked", reason: "disk", detail: `Only ${formatSize(free)} of disk space was left.` });
    }
    if (timer) timer = setTimeout(patrol, Math.min(interval, 30 * SHORTEST_INTERVAL_MS));
  };
  let timer: ReturnType<typeof setTimeout> | undefined = setTimeout(patrol, SHORTEST_INTERVAL_MS);
  return {
    check,
    stop() {
      clearTimeout(timer);
      timer = undefined;
    },
  };
}
