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
export const Instant = z.number().describe("Milliseconds since the Unix epoch");
export const Nothing = z.strictObject({});
export const Done = z.object({});
