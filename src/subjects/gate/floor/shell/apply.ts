import type { ArgumentRole, Printed, Program } from "../programs/program.ts";
import { asksForStatus, surelyRehearses } from "../programs/signs.ts";
import { asLines, BELOW, derivedFrom, FETCHED, isExact, LOCAL, NAME, UNKNOWN } from "../text.ts";
import type { Call } from "./call.ts";
import { byName, Options } from "./options.ts";
import { followSetting } from "./settings.ts";

const ASKS_FOR_HELP = /^--(help|version)$/;

/** A program's entry, in the form that is quick to look things up in. */
interface Index {
  roles: Map<string, ArgumentRole>;
  valued: string[];
  verbs: Map<string, Program>;
  variants: [names: string, variant: Program][];
}

const indexes = new WeakMap<Program, Index>();

function indexOf(entry: Program): Index {
  let index = indexes.get(entry);
  if (!index) {
    const { options = {}, verbs = {}, when = {} } = entry;
    const roles = byName(options);
    index = { roles, valued: [...roles.keys()], verbs: byName(verbs), variants: Object.entries(when) };
    indexes.set(entry, index);
  }
  return index;
}

/** An option that is not in the table may take a value, so the word after it may not be the operand that it seems. */
const mayBeValue = (args: string[], position: number): boolean =>
  /^-(?!-(quiet|silent|verbose|offline|locked)?$)[^=]+$/.test(args[position - 1] ?? "");

/** Reads a call's arguments by a program's entry in the table, and records what they come to. */
export function apply(call: Call, entry: Program, given: string[], inherited?: Map<string, ArgumentRole>): void {
  const args = entry.rewrite?.(given) ?? given;
  const index = indexOf(entry);
  const roles = inherited?.size ? new Map([...inherited, ...index.roles]) : index.roles;
  const valued = roles === index.roles ? index.valued : [...roles.keys()];
  const options = new Options(args, valued, entry.inOrder ?? entry.wraps !== undefined);
  if (entry.verbs && applyVerbs(call, index.verbs, args, options, roles)) return;
  let program = entry;
  for (const [names, variant] of index.variants) if (options.has(names)) program = { ...program, ...variant };

  for (const [name, value] of options.given)
    if (value !== undefined && roles.get(name) === "chdir") call.use("chdir", value);
  for (const [name, value] of options.given) {
    const role = roles.get(name);
    if (value === undefined || role === "chdir") continue;
    call.use(role ?? "mention", value);
    if (!role) followSetting(call, name, value);
  }
  const asksForHelp = (): boolean =>
    call.args.length <= 2 && ASKS_FOR_HELP.test((entry.verbs ? call.args.slice(-1) : given).join(" "));
  // Programs with subcommands refuse an option that they do not know. A task has none of the user's logins besides.
  const onlyLooks = (): boolean =>
    call.shell.disposable &&
    /^(change_remote|change_host|publish)$/.test(program.effect ?? "") &&
    (entry.verbs !== undefined || inherited !== undefined) &&
    (surelyRehearses(call) || asksForStatus(call));
  if (program.effect && !asksForHelp() && !onlyLooks()) call.effect(program.effect);

  const { operands: positional = ["mention"], implied, wraps } = program;
  const own = wraps === undefined ? options.operands : options.operands.slice(0, wraps);
  const operands = implied !== undefined && own.length < positional.length ? [...own, implied] : own;
  for (const [at, text] of operands.entries()) call.use(positional[at] ?? positional.at(-1) ?? "mention", text);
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
  roles: Map<string, ArgumentRole>,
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

function output({ texts, streams, line }: Call, kind: Printed, operands: string[]): string {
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
      return `${derivedFrom(...texts, streams.input, line.includes(FETCHED) ? FETCHED : "")}\n`;
  }
}
