import { backoffMs } from "../../../ground/host/backoff.ts";
import { Alarm, systemClock } from "../../../ground/host/clock.ts";
import { diskUse } from "../../../ground/host/disk-use.ts";
import { freeDiskBytes } from "../../../ground/host/files.ts";
import type { ProcessInfo } from "../../../ground/host/processes.ts";
import type { Limits } from "../../../ground/protocol/attempt-spec.ts";
import { formatSize } from "../../../ground/protocol/wording.ts";
import type { Attempt } from "../attempt.ts";
import type { Box } from "../box.ts";
import { parkIfShortOfDisk } from "../full-disk.ts";
import { makeCgroup } from "./cgroup.ts";
import { processesIn, proportionalBytes } from "./usage.ts";

const SHORTEST_INTERVAL_MS = 1000;
const LONGEST_INTERVAL_MS = 30_000;
/** Less change than this between two looks is noise. */
const NOISE_BYTES = 8 * 1024 * 1024;
/** A fast disk, for telling how soon the floor could be reached. */
const WRITE_BYTES_PER_MS = 1024 * 1024;
/** Looking gets at most this share of the runner's time. */
const DUTY = 0.002;

export interface Watchdog {
  /** Looks now at the limits on memory and processes. */
  check(): void;
  stop(): void;
}

const sum = (family: ProcessInfo[], of: (info: ProcessInfo) => number): number =>
  family.reduce((total, info) => total + of(info), 0);

function measure(box: Box, limits: Limits): { resident: number; exceeded?: "memory" | "processes" } {
  if (box.cgroup) return { resident: 0, exceeded: box.cgroup.exceeded() };
  const family = processesIn(box);
  const resident = sum(family, ({ residentBytes }) => residentBytes);
  if (sum(family, ({ threads }) => threads) > limits.processes) return { resident, exceeded: "processes" };
  const over = resident > limits.memory && sum(family, proportionalBytes) > limits.memory;
  return { resident, exceeded: over ? "memory" : undefined };
}

/** Adding up a workspace is slow, so it is done only when the whole disk has grown enough for the task to be over. */
function diskMeter(root: string, limit: number): (free: number) => Promise<boolean> {
  let mayUse = limit;
  let lastFree = freeDiskBytes(root);
  return async (free) => {
    mayUse -= Math.max(0, lastFree - free);
    lastFree = free;
    if (mayUse > limit / 2) return false;
    const used = await diskUse(root);
    mayUse = limit - used + limit / 2;
    return used > limit;
  };
}

/**
 * Holds the attempt to its limits: through a control group where there can be one, and by measuring otherwise. No
 * system tells of a filling disk, so it has to look: soon after the attempt has done something or while its use
 * changes, and ever more rarely while it only waits.
 */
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
  const check = (): number => {
    const { resident, exceeded } = measure(box, limits);
    if (exceeded) overLimit(exceeded);
    return resident;
  };

  let stopped = false;
  let quietLooks = 0;
  let last = { resident: 0, free: 0 };
  let shortest = SHORTEST_INTERVAL_MS;
  const lookWithin = (delayMs: number): void => {
    if (!stopped) alarm.ringBy(Date.now() + Math.min(Math.max(delayMs, shortest), LONGEST_INTERVAL_MS));
  };
  const alarm = new Alarm(systemClock, async () => {
    const began = process.cpuUsage();
    const resident = check();
    const { user, system } = process.cpuUsage(began);
    shortest = Math.max(SHORTEST_INTERVAL_MS, (user + system) / 1000 / DUTY);
    const free = freeDiskBytes(root);
    if (await overDisk(free)) overLimit("disk");
    parkIfShortOfDisk(attempt);
    const changing = Math.max(Math.abs(resident - last.resident), last.free - free) > NOISE_BYTES;
    quietLooks = changing ? 0 : quietLooks + 1;
    last = { resident, free };
    const untilFloor = (free - limits.diskFloor) / WRITE_BYTES_PER_MS;
    lookWithin(Math.min(backoffMs(quietLooks, SHORTEST_INTERVAL_MS, LONGEST_INTERVAL_MS), untilFloor));
  });
  attempt.onEvent = () => {
    quietLooks = 0;
    lookWithin(0);
  };
  return {
    check,
    stop() {
      stopped = true;
      alarm.stop();
    },
  };
}
