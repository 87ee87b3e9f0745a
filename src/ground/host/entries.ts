import { existsSync, readdirSync } from "node:fs";

/** The names in a directory, of which one that does not exist has none. */
export function entriesOf(directory: string): string[] {
  return existsSync(directory) ? readdirSync(directory) : [];
}
