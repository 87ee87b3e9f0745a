import type { Command } from "commander";

/** Gives a command its arguments, options, examples and action. */
export type Define = (command: Command) => void;

/** Commands that `--help` lists together. Only the one that is run gets loaded. */
export interface CommandGroup {
  title: string;
  commands: Record<string, [summary: string, load: () => Promise<Define>]>;
}

/** The text that ends a command's help. */
export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  colibri ${line}`).join("\n")}`;
}
