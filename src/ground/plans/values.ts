import { z } from "zod";
import { parseAmount, parseCount, parsePriority } from "../config/numbers.ts";

const YES = /^(true|yes|y|on|x|1)$/i;
const NO = /^(false|no|n|off|0)$/i;

export function splitList(text: string): string[] {
  return text
    .split(/[,;\n]/)
    .map((word) => word.trim())
    .filter(Boolean);
}

/** Gives a value the type that its field has. One that cannot be read stays as it is, for the schema to refuse. */
export function typed(field: string, schema: z.core.$ZodType, value: unknown): unknown {
  if (schema instanceof z.ZodOptional) return typed(field, schema.unwrap(), value);
  if (schema instanceof z.ZodArray && Array.isArray(value))
    return value.map((item) => typed(field, schema.element, item));
  if (typeof value !== "string" && typeof value !== "number") return value;
  const text = String(value);
  if (schema instanceof z.ZodArray) return field === "command" ? ["sh", "-c", text] : splitList(text);
  if (schema instanceof z.ZodEnum) return text.toLowerCase();
  if (schema instanceof z.ZodBoolean) return YES.test(text) || (NO.test(text) ? false : text);
  if (!(schema instanceof z.ZodNumber)) return field === "title" ? text.trim() : text;
  const read = field === "priority" ? parsePriority : schema.format === "safeint" ? parseCount : parseAmount;
  return read(text) ?? text;
}
