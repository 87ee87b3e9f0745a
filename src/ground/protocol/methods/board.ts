import { z } from "zod";
import { Instant, Name, TaskId, text } from "../fields.ts";
import type { MethodGroup } from "../method.ts";
import { NewTask, Task } from "../task.ts";

const MOST_AT_ONCE = 1000;

const LeaseSeconds = z.number().positive().max(604_800).optional().describe("300 by default");
const Lease = z.object({ token: z.string(), expiresAt: Instant }).optional();

const Claim = z.strictObject({
  worker: Name,
  capabilities: z.array(Name).max(256).optional(),
  leaseSeconds: LeaseSeconds,
});

const Transition = z.strictObject({
  status: z.enum(["queued", "claimed", "started", "done", "failed"]),
  lease: Name.optional(),
  leaseSeconds: LeaseSeconds,
  detail: text(10_000).optional(),
});

export const boardMethods = {
  "task.create": {
    help: "Put a task on the board for a person or an outside worker to claim. It never starts by itself",
    scopes: ["write"],
    params: NewTask,
    result: z.object({ task: Task }),
  },
  "task.claim": {
    help: "Take a board task under a lease: the one named, or the first whose capabilities the worker all has",
    scopes: ["write"],
    params: Claim.extend({ id: TaskId.optional() }),
    result: z.object({ task: Task.nullable(), lease: Lease }),
  },
  "task.transition": {
    help: "Move a board task. A claimed one needs its lease token; staying `claimed` or `started` renews the lease",
    scopes: ["write"],
    params: Transition.extend({ id: TaskId }),
    result: z.object({ task: Task, lease: Lease }),
  },
  "task.createMany": {
    help: "Put up to 1,000 tasks on the board, all or none",
    scopes: ["write"],
    params: z.strictObject({ tasks: z.array(NewTask).min(1).max(MOST_AT_ONCE) }),
    result: z.object({ ids: z.array(z.string()) }),
  },
  "task.claimMany": {
    help: "Take the first `count` board tasks that fit, or as many as there are, under one lease token",
    scopes: ["write"],
    params: Claim.extend({ count: z.int().min(1).max(MOST_AT_ONCE) }),
    result: z.object({ tasks: z.array(Task), lease: Lease }),
  },
  "task.transitionMany": {
    help: "Move up to 1,000 board tasks alike, all or none",
    scopes: ["write"],
    params: Transition.extend({ ids: z.array(TaskId).min(1).max(MOST_AT_ONCE) }),
    result: z.object({ lease: Lease }),
  },
} as const satisfies MethodGroup;
