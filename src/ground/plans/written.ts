import { clipEnd } from "../protocol/clip.ts";

/** A task or a plan's defaults, with its keys and values as the user spelled them. */
export interface Entry {
  /** Where the user finds it, such as `line 4`. */
  place: string;
  fields: Record<string, unknown>;
}

/** What a reader of one format makes of a text. */
export interface WrittenPlan {
  defaults?: Entry;
  tasks: Entry[];
  /** What the text holds that is not submitted, in sentences. */
  leftOut: string[];
}

export const quoted = (text: string): string => JSON.stringify(clipEnd(text, 60));

/** Says which tasks were passed over, if any were. */
export function passedOver(titles: string[], why: string): string[] {
  if (titles.length === 0) return [];
  const more = titles.length > 3 ? ` and ${titles.length - 3} more` : "";
  return [`Left out, as ${why}: ${titles.slice(0, 3).map(quoted).join(", ")}${more}.`];
}

export function entryOf(place: string, value: unknown): Entry {
  if (typeof value === "string") return { place, fields: { title: value } };
  if (typeof value !== "object" || value === null || Array.isArray(value))
    throw new Error(`${place}: expected a task, with a title`);
  return { place, fields: value as Entry["fields"] };
}
