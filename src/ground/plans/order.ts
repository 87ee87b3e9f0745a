import { clipEnd } from "../protocol/clip.ts";
import { ColibriError } from "../protocol/errors.ts";

/** Orders a plan so that each task comes after those that it names, and otherwise as written. */
export function inOrder<Entry extends { name?: string; dependsOn?: string[] }>(entries: Entry[]): Entry[] {
  const named = new Map<string, Entry>();
  for (const entry of entries) {
    if (entry.name === undefined) continue;
    if (named.has(entry.name)) throw new ColibriError("INVALID_PARAMS", `Two tasks are named ${entry.name}.`);
    named.set(entry.name, entry);
  }
  const ordered = new Set<Entry>();
  const path = new Set<Entry>();
  const visit = (entry: Entry | undefined): void => {
    if (!entry || ordered.has(entry)) return;
    if (path.has(entry)) {
      const names = [...path, entry].map(({ name }) => name);
      const cycle = names.slice(names.indexOf(entry.name)).join(" → ");
      throw new ColibriError("CONFLICT", `The plan has a cycle: ${clipEnd(cycle, 1000)}.`);
    }
    path.add(entry);
    for (const name of entry.dependsOn ?? []) visit(named.get(name));
    path.delete(entry);
    ordered.add(entry);
  };
  for (const entry of entries) visit(entry);
  return [...ordered];
}
