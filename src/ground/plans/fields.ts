import type { z } from "zod";
import { Duration } from "../config/values.ts";
import { Plan } from "../protocol/task.ts";
import { typed } from "./values.ts";
import { type Entry, quoted } from "./written.ts";

const PlannedTask = Plan.shape.tasks.element.extend({ timeout: Duration.optional() });
const Defaults = PlannedTask.omit({
  title: true,
  name: true,
  description: true,
  key: true,
  dependsOn: true,
  command: true,
  files: true,
});
type Field = keyof typeof PlannedTask.shape;

/** What the command line, trackers and spreadsheets call the same things. */
const OTHER_NAMES: Partial<Record<Field, string>> = {
  title: "task summary tasktitle taskname cardname",
  description: "body details notes prompt carddescription",
  name: "id",
  dependsOn: "depends dependencies needs after",
  capabilities: "capability",
  repo: "repository",
  verify: "check",
  budgetUsd: "budget",
  maxAttempts: "attempts",
};

const bare = (key: string): string => key.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
const snakeCase = (field: string): string => field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

const FIELDS = PlannedTask.keyof().options;
const BY_NAME = new Map(
  FIELDS.flatMap((field) => [bare(field), ...(OTHER_NAMES[field]?.split(" ") ?? [])].map((name) => [name, field])),
);

/** `budget_usd`, `budgetUsd`, `budget` and `Budget (USD)` all name one field. */
export const fieldNamed = (key: string): Field | undefined => BY_NAME.get(bare(key));

/** A word, and what it becomes when any one letter is dropped. Two words that share one of these differ by a slip. */
const slips = (word: string): string[] => [word, ...[...word].map((_, at) => word.slice(0, at) + word.slice(at + 1))];

export function nearestKey(key: string): string | undefined {
  const typo = slips(bare(key).slice(0, 40));
  const field = FIELDS.find((known) => known.length > 4 && slips(bare(known)).some((slip) => typo.includes(slip)));
  return field && snakeCase(field);
}

const EXPECTED: Record<string, string> = {
  number: "a number, such as 3.5",
  int: "a whole number",
  boolean: "yes or no",
  string: "text",
  array: "a list",
};

function wordIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== "invalid_type") return undefined;
  const given = typeof issue.input === "string" ? `, not ${quoted(issue.input)}` : "";
  const expected = issue.path?.[0] === "priority" ? "high, medium, low or a whole number" : EXPECTED[issue.expected];
  return issue.input === undefined ? "is missing" : `expected ${expected ?? issue.expected}${given}`;
}

/** An empty value counts as absent. A refusal names the place, and the key as the user spelled it. */
function parse<Schema extends z.ZodObject>(schema: Schema, { place, fields }: Entry): z.output<Schema> {
  const spelled = new Map<PropertyKey | undefined, string>();
  const values: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(fields)) {
    const field = fieldNamed(key);
    if (!field) {
      const meant = nearestKey(key);
      const advice = meant ? `Did you mean ${meant}?` : `The keys are: ${FIELDS.map(snakeCase).join(", ")}`;
      throw new Error(`${place}: ${quoted(key)} is an unknown key. ${advice}`);
    }
    if (value === null || value === undefined || value === "") continue;
    if (!(field in schema.shape)) throw new Error(`${place}: ${key} belongs to one task, not to the defaults`);
    if (spelled.has(field)) throw new Error(`${place}: ${spelled.get(field)} and ${key} mean the same, so keep one`);
    spelled.set(field, key);
    values[field] = typed(field, PlannedTask.shape[field], value);
  }
  const { data, error } = schema.safeParse(values, { error: wordIssue });
  for (const { path, message } of error?.issues ?? [])
    throw new Error(`${place}: ${spelled.get(path[0]) ?? String(path[0])}: ${message}`);
  return data as z.output<Schema>;
}

export type Settings = z.output<typeof Defaults>;
export const parseTask = (entry: Entry): z.output<typeof PlannedTask> => parse(PlannedTask, entry);
export const parseDefaults = (entry: Entry): Settings => parse(Defaults, entry);
