import type { Command } from "commander";
import { buildProgram } from "../../src/faces/cli/program.ts";
import { methods } from "../../src/ground/protocol/methods.ts";
import { AGENT_TOOLS } from "../../src/ground/protocol/tools.ts";
import type { Scene } from "./scene.ts";

const VISITS = [
  "colibri shell",
  "colibri attach",
  "visit.open",
  "visit.read",
  "visit.write",
  "attempt.input",
  "attempt.output",
];

export const NOT_TIMED: Record<string, string> = {
  ...Object.fromEntries(VISITS.map((name) => [name, "It waits for a person at a terminal."])),
  ...Object.fromEntries(
    ["pull.open", "forge.read", "Agent's colibri_read_forge"].map((name) => [name, "It waits for a forge."]),
  ),
  "colibri tui": "It needs a terminal: see bench/dashboards.ts.",
  "colibri memory worker": "Only the daemon starts it, within `colibri memory rebuild`.",
};

/** Commander keeps no public record of whether a command does anything by itself. */
const acts = (command: Command): boolean => command._actionHandler !== null;

const commandsUnder = (parent: Command, words: string): string[] =>
  parent.commands.flatMap((command) => {
    const name = `${words} ${command.name()}`;
    return [...(acts(command) ? [name] : []), ...commandsUnder(command, name)];
  });

const COMMANDS = commandsUnder(await buildProgram(() => true), "colibri");

/** The method, command or tool that a timing is of. Further words in its name tell it from others of the same. */
const subjectOf = (timing: string, names: string[]): string | undefined =>
  names.findLast((name) => `${timing} `.startsWith(`${name} `));

/** What the product offers, and has neither a timing nor a reason for lacking one. */
export function untimed({ times, bridge }: Scene): string[] {
  const names = [
    ...Object.keys(methods),
    ...COMMANDS,
    ...bridge.tools.map(({ name }) => `MCP ${name}`),
    ...Object.keys(AGENT_TOOLS).map((name) => `Agent's ${name}`),
  ];
  const covered = new Set([...times.keys(), ...Object.keys(NOT_TIMED)].map((timing) => subjectOf(timing, names)));
  return names.filter((name) => !covered.has(name));
}
