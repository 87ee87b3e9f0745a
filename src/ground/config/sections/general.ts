import { z } from "zod";
import { Duration, Size } from "../values.ts";

const TimeOfDay = z.string().regex(/^([01]?\d|2[0-3]):[0-5]\d$/, 'expected a local time such as "06:00"');

const Limits = z.strictObject({
  memory: Size.prefault("8GB").describe("Memory of one attempt"),
  processes: z.int().min(32).default(4096).describe("Processes and threads of one attempt"),
  disk: Size.prefault("20GB").describe("Disk space of one task"),
  min_free_memory: Size.prefault("256MB").describe("Nothing starts while less memory than this is available"),
  min_free_disk: Size.prefault("1GB").describe(
    "Nothing starts below this, and at half of it running attempts are parked",
  ),
  repeats: z.int().min(2).default(12).describe("Stop a task as looping after this many identical tool calls in a row"),
  silence: Duration.prefault("45m").describe("How long a working agent may be silent before its task is parked"),
  subtask_depth: z.int().nonnegative().default(2).describe("How many levels of subtasks a task may have"),
  subtasks: z.int().nonnegative().default(20).describe("How many subtasks a task may have in all"),
  same_failures: z
    .int()
    .min(2)
    .default(5)
    .describe("Pause a repository after this many tasks in a row fail in the same way"),
});

export const generalSections = {
  max_running: z.int().positive().default(8).describe("How many attempts may run at once"),
  max_attempts: z.int().min(1).max(100).default(3).describe("How often a task is tried, unless it says otherwise"),
  retry_delay: Duration.prefault("10s").describe(
    "The wait before a retry after a temporary fault; it doubles each time",
  ),
  timeout: Duration.prefault("2h").describe("The deadline of each attempt"),
  stall_after: Duration.prefault("15m").describe("How long a working agent may be silent before it counts as stalled"),
  log_limit: Size.prefault("8MB").describe("How much of a task's transcript is kept; the oldest part goes first"),
  sandbox: z.enum(["auto", "none"]).default("auto").describe("`none` runs agents with all of your own access"),
  socket_group: z.string().optional().describe("A group whose members may use the socket, as operators"),
  keep_awake: z.boolean().default(true).describe("Hold the system's sleep inhibitor while work runs"),
  run_until: TimeOfDay.optional().describe("The local time from which nothing new starts"),
  run_from: TimeOfDay.optional().describe(
    "The local time at which work starts again; 12 hours after `run_until` by default",
  ),
  limits: Limits.prefault({}),
};
