import { z } from "zod";
import { Duration, Size } from "../values.ts";

export const generalSections = {
  max_running: z.int().positive().default(8).describe("How many attempts may run at once"),
  max_attempts: z.int().min(1).max(100).default(3).describe("How often a task is tried, unless it says otherwise"),
  retry_delay: Duration.prefault("10s").describe("The wait after a passing fault; it doubles each time"),
  timeout: Duration.prefault("2h").describe("The deadline of each attempt"),
  stall_after: Duration.prefault("15m").describe("How long a working agent may be silent before it counts as stalled"),
  log_limit: Size.prefault("8MB").describe("How much of a task's transcript is kept; the oldest part goes first"),
  sandbox: z.enum(["auto", "none"]).default("auto").describe("`none` runs agents with all of your own access"),
  socket_group: z.string().optional().describe("A group whose members may use the socket, as operators"),
};
