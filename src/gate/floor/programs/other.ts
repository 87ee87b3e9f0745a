import { isLoopback } from "../hosts.ts";
import { isDotenv } from "../secrets.ts";
import type { Call } from "../shell/call.ts";
import { FETCHED, lastName } from "../text.ts";
import type { Program } from "./program.ts";

const OUTPUT_OPTION =
  /^(-o|--(out|output|outfile|out-?dir|output-(file|dir)|dest|destination|prefix|target-dir))(=|$)/i;

/** Commands that are harmless on ordinary words, so that little is lost by taking a mere argument for one. */
const WRAPPED =
  /^(\/\S*\/)?(rm|rimraf|shred|dd|chmod|chown|mv|cp|tee|find|git|npm|twine|kubectl|terraform|make(?= install\b)|(ba|da|z)?sh(?= -\w*c )) /;

const DROPS_DATA = /\b(drop\s+(database|schema|table)|truncate\s+table|delete\s+from|detach\s+delete)\b/i;
const PUBLISHING_VERB = /(^|[-:])(publish|upload|push|deploy|release|submit)$/;
const DESTRUCTIVE_VERB =
  /^--?(delete|destroy|purge|rm)(-all)?$|^(\w[\w:-]*[-:])?(delete|destroy|purge|prune|terminate|uninstall|unregister|remove|rm|drop|wipe|reset|down|shutdown|reboot|poweroff)(vm|all)?($|[-:])/;
/** The value of any other long option is a setting. */
const ACTING_OPTION = /^--(cmd|command|exec|run|set)$/;
const DELETER = /(^|-)(rm|del)|trash|wipe|shred|erase/;
/** Where a machine's settings and its users' files are, as opposed to programs and libraries. */
const PRECIOUS =
  /^\/((etc|boot|srv|var\/(lib|log|spool|www))(\/|$)|(root|(home|Users)(\/[^/]+)?)($|\/[^.](?!.*\/(bin|lib|include)\/)|\/[^/]*$))/;
/** How many of a program's first arguments may be its subcommand. */
const VERB_DEPTH = 4;

/** Counts a write only where the word plainly leads away, since it may not be a path at all. */
export function mayWrite(call: Call, path: string | undefined): void {
  if (path && /^(\/|\.\.\/)/.test(path)) call.use("write", path);
}

/** Any program might be a wrapper, so a command that is spelt out among its arguments is followed. */
export function mayWrap(call: Call): void {
  const { args } = call;
  const start = args
    .slice(0, 16)
    .findIndex((arg, at) => !/\s/.test(arg) && WRAPPED.test(args.slice(at, at + 3).join(" ")));
  if (start >= 0) call.run(args.slice(start));
}

/** Editors, debuggers and database clients hand a line that starts with `!` or `shell` to a shell. */
export function escapes(call: Call): void {
  for (const arg of call.args) {
    const text = /^(?:[:+\\]?!|\.?shell |\.system )(.+)/s.exec(arg)?.[1];
    if (text !== undefined) call.script(text);
  }
}

function noteOutputs(call: Call): void {
  for (const [index, arg] of call.args.entries()) {
    const option = OUTPUT_OPTION.exec(arg)?.[0];
    mayWrite(call, option && (arg.slice(option.length) || call.args[index + 1]));
    if (/^-\w\//.test(arg)) call.use("mention", arg.slice(2));
  }
  mayWrap(call);
}

/** Nothing is known of it, so its words are taken to mean what they say. Gives what it prints, if that is fetched. */
function takeAtItsWord(call: Call): string | undefined {
  const { name, args } = call;
  for (const [index, word] of [name, ...args.slice(0, VERB_DEPTH)].entries()) {
    if (!/^[\w:-]{1,64}$/.test(word)) continue;
    const verb = word.replace(/(?<=[a-z])(?=[A-Z])/g, "-").toLowerCase();
    if (DESTRUCTIVE_VERB.test(verb)) call.effect("unknown");
    // Not in `--release` or `--mode release`.
    const isOption = verb.startsWith("-") || args[index - 2]?.startsWith("-");
    if (!isOption && PUBLISHING_VERB.test(verb)) call.effect("publish");
  }
  if (DROPS_DATA.test(`${call.line} ${call.streams.input}`)) call.effect("change_remote");
  let fetches = false;
  for (const [index, arg] of args.entries()) {
    if (/^(https?|wss?|ftp):\/\/\w/.test(arg)) {
      call.use("url", arg);
      fetches ||= !isLoopback(call.shell.effects.reach(arg, name)?.host ?? "");
      if (fetches) call.shell.store(call.path("list", lastName(arg)), FETCHED);
    } else if (/^--./.test(args[index - 1] ?? "") && !ACTING_OPTION.test(args[index - 1] ?? "")) continue;
    else if (WRAPPED.test(arg)) call.script(arg);
    else if (isDotenv(arg) && !/env/.test(name)) call.use("send", arg);
    else if (DELETER.test(name) || PRECIOUS.test(call.resolve(arg) ?? "")) mayWrite(call, arg);
  }
  return fetches ? FETCHED : undefined;
}

/** The workspace's own code, or a tool that tests or builds it. Its words are mostly names, and the sandbox holds it. */
export const OWN_CODE: Program = { also: noteOutputs };

/** An installed program that is not in the table. */
export const OTHER: Program = {
  also(call) {
    noteOutputs(call);
    return takeAtItsWord(call);
  },
};
