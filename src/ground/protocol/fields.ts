import { z } from "zod";

/** Text that survives SQLite, argv and UTF-8 unchanged. */
export function text(max: number): z.ZodString {
  return z
    .string()
    .max(max)
    .refine((value) => !value.includes("\0") && value.isWellFormed(), "must hold no NUL and no lone surrogate");
}

export function filledText(max: number): z.ZodString {
  return text(max).regex(/\S/, "must not be empty");
}

export const Name = filledText(200);
export const TaskId = filledText(64).describe("A task id, or a unique prefix of one");
const EPOCH_MS = "Milliseconds since the Unix epoch";
export const Instant = z.number().describe(EPOCH_MS);
/** A time as a caller gives it: in words, in ISO 8601, or as an instant up to the year 9999. */
export const Moment = z.union([Name, z.int().min(0).max(Date.UTC(10_000)).describe(EPOCH_MS)]);
export const Nothing = z.strictObject({});
export const Done = z.object({});
