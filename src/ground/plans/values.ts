import { z } from "zod";

const PRIORITIES: Record<string, number> = {
  highest: 2,
  urgent: 2,
  high: 1,
  medium: 0,
  normal: 0,
  low: -1,
  lowest: -2,
};
const YES = /^(true|yes|y|on|x|1)$/i;
const NO = /^(false|no|n|off|0)$/i;

/** Reads `3.5`, `$3.50`, `3,50` and `100,000`. For a fraction `1,000` could be either of two numbers, so it is not read. */
function numberOf(text: string, isWhole: boolean): number | undefined {
  const digits = text
    .normalize("NFKC")
    .replace(/^(US)?\$|(\$|USD)$|^USD|[\s_']/gi, "")
    .replace("\u2212", "-");
  if (isWhole && /^[-+]?\d{1,3}(,\d{3})+$|^[-+]?\d{1,3}(\.\d{3})+$/.test(digits))
    return Number(digits.replace(/[,.]/g, ""));
  const plain = digits.replace(/,(?=\d{3}(,\d{3})*\.)/g, "").replace(/,(?=\d\d?$)/, ".");
  return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(plain) ? Number(plain) : undefined;
}

function listOf(field: string, text: string): string[] {
  if (field === "command") return ["sh", "-c", text];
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
  if (schema instanceof z.ZodArray) return listOf(field, text);
  if (schema instanceof z.ZodEnum) return text.toLowerCase();
  if (schema instanceof z.ZodBoolean) return YES.test(text) || (NO.test(text) ? false : text);
  if (!(schema instanceof z.ZodNumber)) return field === "title" ? text.trim() : text;
  const named = field === "priority" && Object.hasOwn(PRIORITIES, text.toLowerCase());
  return named ? PRIORITIES[text.toLowerCase()] : (numberOf(text, schema.format === "safeint") ?? text);
}
