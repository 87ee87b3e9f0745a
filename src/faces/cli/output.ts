import { fstatSync } from "node:fs";
import type { Command } from "commander";
import { plainJson, plainLines } from "../../ground/protocol/plain-text.ts";

/** `process.stdout` would answer this too, but loading it takes longer than the rest of most commands. */
export const onTerminal: boolean = fstatSync(1).isCharacterDevice() && (await import("node:tty")).isatty(1);

const coloured = !process.env.NO_COLOR && (onTerminal ? process.env.TERM !== "dumb" : !!process.env.FORCE_COLOR);

const styled =
  (code: number) =>
  (text: string): string =>
    coloured && text !== "" ? `\x1b[${code}m${text}\x1b[0m` : text;

export const bold = styled(1);
export const dim = styled(2);
export const red = styled(31);
export const green = styled(32);
export const yellow = styled(33);
export const blue = styled(34);
export const magenta = styled(35);
export const cyan = styled(36);

export function wantsJson(command: Command): boolean {
  return command.optsWithGlobals<{ json?: boolean }>().json === true;
}

/** Any text from a user or an agent must have been through `plain` or `plainLines`. */
export function print(text: string): void {
  console.log("%s", text);
}

export function printJson(value: unknown): void {
  print(plainJson(value));
}

export async function warn(text: string): Promise<void> {
  await Bun.stderr.write(`${yellow("warning:")} ${plainLines(text)}\n`);
}

/** For news that is no warning, but must stay out of what a program reads. */
export async function note(text: string): Promise<void> {
  await Bun.stderr.write(`${plainLines(text)}\n`);
}

/** Prints a result as JSON for programs, or as `render` words it for people. */
export function show<Value>(command: Command, value: Value, render: (value: Value) => string): void {
  if (wantsJson(command)) printJson(value);
  else print(render(value));
}
