import type { Printed, Program, Role } from "../programs/program.ts";
import { asLines, BELOW, derivedFrom, FETCHED, isExact, LOCAL, NAME, UNKNOWN } from "../text.ts";
import type { Call } from "./call.ts";
import { byName, type Options, parseOptions } from "./options.ts";
import { followSetting } from "./settings.ts";

const ASKS_FOR_HELP = /^--(help|version)$/;
const indexes = new WeakMap<object, Map<string, unknown>>();

function indexed<Entry>(table: Record<string, Entry> | undefined): Map<string, Entry> {
  if (!table) return new Map();
  if (!indexes.has(table)) indexes.set(table, byName(table));
  return indexes.get(table) as Map<string, Entry>;
}

/** An option that is not in the table may take a value, so the word after it may not be the operand that it seems. */
const mayBeValue = (args: string[], position: number): boolean =>
  /^-(?!-(quiet|silent|verbose|offline|locked)?$)[^=]+$/.test(args[position - 1] ?? "");

/** Reads a call's arguments by a program's entry in the table, and records what they come to. */
export function apply(call: Call, entry: Program, given: string[], inherited = new Map<string, Role>()): void {
  const args = entry.rewrite?.(given) ?? given;
  const roles = inherited.size > 0 ? new Map([...inherited, ...indexed(entry.options)]) : indexed(entry.options);
  const options = parseOptions(args, [...roles.keys()], entry.inOrder ?? entry.wraps !== undefined);
  if (entry.verbs && applyVerbs(call, indexed(entry.verbs), args, options, roles)) return;
  const variants = Object.entries(entry.when ?? {}).filter(([names]) => options.has(names));
  const program: Program = Object.assign({}, entry, ...variants.map(([, variant]) => variant));

  const uses = options.given.flatMap(([name, value]): [Role, string][] =>
    value === undefined ? [] : [[roles.get(name) ?? "mention", value]],
  );
  for (const [role, value] of uses) if (role === "chdir") call.use(role, value);
  for (const [role, value] of uses) if (role !== "chdir") call.use(role, value);
  for (const [name, value] of options.given) if (value && !roles.has(name)) followSetting(call, name, value);
  const asksForHelp =
    call.args.length <= 2 && ASKS_FOR_HELP.test((entry.verbs ? call.args.slice(-1) : given).join(" "));
  if (program.effect && !asksForHelp) call.effect(program.effect);

  const { operands: positional = ["mention"], implied, wraps } = program;
  const own = wraps === undefined ? options.operands : options.operands.slice(0, wraps);
  const operands = implied !== undefined && own.length < positional.length ? [...own, implied] : own;
  for (const [index, text] of operands.entries()) call.use(positional[index] ?? positional.at(-1) ?? "mention", text);
  if (wraps !== undefined) wrap(call, args, options, wraps);

  const printed = program.also?.(call, options);
  const kind = program.prints ?? (wraps === undefined ? "unknown" : "nothing");
  call.streams.output.push(
    typeof printed === "string" ? printed : output(call, kind, operands.slice(positional.length - 1)),
  );
}

/** Says whether a subcommand was found for certain. */
function applyVerbs(
  call: Call,
  verbs: Map<string, Program>,
  args: string[],
  options: Options,
  roles: Map<string, Role>,
): boolean {
  let found = false;
  for (const position of options.positions) {
    const word = args[position] ?? "";
    const verb = verbs.get(word);
    if (!isExact(word)) call.effect("unknown");
    if (verb) call.shell.nested(() => apply(call, verb, args.toSpliced(position, 1), roles));
    found = verb !== undefined || (found && !mayBeValue(args, position));
    if (!mayBeValue(args, position) && !word.startsWith("+")) break;
  }
  return found;
}

function wrap(call: Call, args: string[], { operands, positions }: Options, skipped: number): void {
  const command = operands.slice(skipped);
  if (command[0] === "--") command.shift();
  call.run(command);
  const { findProgram } = call.shell;
  if (mayBeValue(args, positions[0] ?? 0) && !findProgram(command[0] ?? "") && findProgram(command[1] ?? "")) {
    call.run(command.slice(1));
  }
}

function output({ texts, streams, args }: Call, kind: Printed, operands: string[]): string {
  switch (kind) {
    case "lines":
      return texts.length > 0 ? texts.join("") : streams.input;
    case "paths":
      return asLines((operands.length > 0 ? operands : ["."]).map((path) => `${path}/${BELOW}`));
    case "matches":
      // A search of a single file prints no path.
      if (texts.some((text) => text !== LOCAL)) return `${derivedFrom(...texts)}\n`;
      return asLines(operands.map((path) => `${path}/${BELOW}:${UNKNOWN}`));
    case "name":
      return `${NAME}\n`;
    case "fetched":
      return FETCHED + derivedFrom(...texts, streams.input);
    case "setup":
      return LOCAL;
    case "nothing":
      return "";
    case "unknown":
      return `${derivedFrom(...texts, streams.input, args.join().includes(FETCHED) ? FETCHED : "")}\n`;
  }
}
