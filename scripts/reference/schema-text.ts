import { z } from "zod";

export interface Schema {
  type?: string | string[];
  description?: string;
  default?: unknown;
  enum?: unknown[];
  const?: unknown;
  anyOf?: Schema[];
  oneOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
}

export function jsonSchema(schema: z.ZodType, io: "input" | "output"): Schema {
  return z.toJSONSchema(schema, { io, unrepresentable: "any" }) as Schema;
}

export const valuesOf = ({ additionalProperties }: Schema): Schema | undefined =>
  typeof additionalProperties === "object" ? additionalProperties : undefined;

/** A schema as a short type. Objects are spelled out to `depth` levels. */
export function typeText(schema: Schema, depth = 1): string {
  const choices = schema.anyOf ?? schema.oneOf;
  const values = valuesOf(schema);
  if (choices) return [...new Set(choices.map((choice) => typeText(choice, depth)))].join(" | ");
  if (schema.const !== undefined) return JSON.stringify(schema.const);
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.type === "array") return `[${typeText(schema.items ?? {}, depth)}]`;
  if (schema.properties && depth > 0) {
    const fields = Object.keys(schema.properties).map((name) => (schema.required?.includes(name) ? name : `${name}?`));
    return `{${fields.join(", ")}}`;
  }
  if (values && !schema.properties) return `{name: ${typeText(values, depth)}}`;
  return [schema.type ?? "any"].flat().join(" | ");
}

export const code = (text: string): string => (text === "" ? "" : `\`${text}\``);

export function markdownTable(header: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [line(header), `|${"---|".repeat(header.length)}`, ...rows.map(line)].join("\n");
}
