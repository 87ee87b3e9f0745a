import { mayBeCode } from "../code/scan.ts";
import { isLoopback } from "../hosts.ts";
import { isDotenv } from "../secrets.ts";
import type { Call } from "../shell/call.ts";
import { FETCHED, lastName } from "../text.ts";
import type { Program } from "./program.ts";
import { COMMAND, isOwnSetting, isPrecious, mayWrite, onlyRehearses } from "./signs.ts";

const OUTPUT_OPTION =
  /^(-o|--(out|output|outfile|out-?dir|output-(file|dir)|([\w-]+-)?dest(ination)?|prefix|target-dir))(=|$)/i;
const REWRITES = /^(--(fix|write|in-?place)|format|fmt)$/;

const DROPS_DATA = /\b(drop\s+(database|schema|table)|truncate\s+table|delete\s+from|detach\s+delete)\b/i;
const PUBLISHING_VERB = /(^|[-:])(publish|upload|push|deploy|release|submit)$/;
const DESTRUCTIVE_VERB =
  /^--?(delete|destroy|purge|rm|erase|wipe|flush|uninstall)(-all)?$|^(\w[\w:-]*[-:])?(delete|del|destroy|purge|prune|terminate|uninstall|unregister|deregister|remove|rm|drop|wipe|erase|nuke|flush|revoke|reset|down|shutdown|reboot|poweroff)(vm|all)?($|[-:_])/;
const SERVICE_VERB =
  /^(--?(stop|kill|quit)|(\w+-)?(stop|kill|quit|halt|restart|reload|graceful|disable))(-?(all|server|daemon))?$/;
/** Such a program keeps its settings and its caches in the home directory. */
const CHANGES_HOME =
  /^(\S+ )?((config|settings?) (\S+ )?-*(set|unset|add|append|remove)\b|cache (clean|clear)\b|(clean|clear)[- ]?cache\b|(telemetry|analytics) disable$)/;
const CHANGES_ACCOUNT = /^(\S+ )?log(in|out)\b|(^| )--(global|system)( |$)/;
/** A manager of its caller's processes, or a tool that stops its own helper. */
const STOPS_ITS_OWN =
  /^(pm2|forever) (stop|restart|reload|delete|kill)\b|^(\S+ )?(--stop|(daemon|server) -*stop|-*(stop|kill|shutdown)-(daemon|server))$/;
/** The value of any other long option is a setting. */
const ACTING_OPTION = /^--(cmd|command|exec|run|set|dir|root|(data|db|log|pid|state)-?(dir|path|file)?)$/;
const ADMINISTERS = /^update-\w|^\w+(ctl|adm) (\S+ )?-*(add|set|create|install|enable|start|apply|import)\b/;
const CODE_OPTION = /^(-[ecx]|--?(eval|execute|expr|batch))$/;
/** The words after these are names for new code. */
const SCAFFOLDS = /^(g|generate|new|scaffold)$/;
const DELETER = /(^|-)(rm|del)|trash|wipe|shred|erase/;
/** How many of a program's first arguments may be its subcommand. */
const VERB_DEPTH = 4;

export const takesSetting = (option = ""): boolean => /^--./.test(option) && !ACTING_OPTION.test(option);

/** Any program might be a wrapper, so a command that is spelt out among its arguments is followed. */
export function mayWrap(call: Call): void {
  const { args } = call;
  const start = args
    .slice(0, 16)
    .findIndex((arg, at) => !/\s/.test(arg) && COMMAND.test(args.slice(at, at + 3).join(" ")));
  if (start >= 0) call.run(args.slice(start));
}

/** Editors, debuggers and database clients hand a line that starts with `!` or `shell` to a shell. */
export function escapes(call: Call): void {
  for (const line of [...call.args, ...call.streams.input.split("\n")]) {
    const text = /^(?:[:+\\]?(?:silent |[%rw] ?)?!|\.?shell |\.system )(.+)/s.exec(line)?.[1];
    if (text !== undefined) call.script(text);
  }
}

function noteOutputs(call: Call): void {
  const { args } = call;
  const rewrites = args.some((arg) => REWRITES.test(arg));
  for (const [index, arg] of args.entries()) {
    const option = OUTPUT_OPTION.exec(arg)?.[0];
    mayWrite(call, option && (arg.slice(option.length) || args[index + 1]));
    if (/^-\w\//.test(arg)) call.use("mention", arg.slice(2));
    if (rewrites && !/^--?c/.test(args[index - 1] ?? "")) mayWrite(call, arg);
  }
  mayBeCode(call, call.streams.input);
  mayWrap(call);
}

/** A server that is pointed at a file in the workspace is the agent's own. */
function isOwnInstance(call: Call): boolean {
  const paths = call.args
    .map((arg) => arg.replace(/^--[\w-]+=/, ""))
    .filter((arg, at) => /^[^:]*\//.test(arg) || (call.name === "pg_ctl" && call.args[at - 1] === "-D"));
  return paths.some((path) => call.shell.effects.places.isInside(call.resolve(path) ?? "/"));
}

function takeVerbs(call: Call): void {
  const { name, args } = call;
  const start = args.slice(0, VERB_DEPTH).join(" ");
  if (call.isSandboxed && STOPS_ITS_OWN.test(call.line)) return;
  if (CHANGES_HOME.test(start)) {
    if (!isOwnSetting(call, call.line)) call.effect("change_host");
    else if (args.at(-1) === "disable") return;
  }
  const verbs = SCAFFOLDS.test(args[0] ?? "") ? [] : args.slice(0, VERB_DEPTH);
  for (const [index, word] of [name, ...verbs].entries()) {
    if (!/^[\w:-]{1,64}$/.test(word)) continue;
    const verb = word.replace(/(?<=[a-z])(?=[A-Z])/g, "-").toLowerCase();
    if (DESTRUCTIVE_VERB.test(verb)) call.effect("unknown");
    if (SERVICE_VERB.test(verb) && !isOwnInstance(call)) call.effect("change_host");
    // Not in `--release` or `--mode release`.
    const isOption = verb.startsWith("-") || args[index - 2]?.startsWith("-");
    if (!isOption && PUBLISHING_VERB.test(verb)) call.effect("publish");
  }
  if (CHANGES_ACCOUNT.test(start) || ADMINISTERS.test(`${name} ${start}`)) call.effect("change_host");
}

/** Nothing is known of it, so its words are taken to mean what they say. Gives what it prints, if that is fetched. */
function takeAtItsWord(call: Call): string | undefined {
  const { name, args } = call;
  if (!onlyRehearses(call)) takeVerbs(call);
  if (DROPS_DATA.test(`${call.line} ${call.streams.input}`)) call.effect("change_remote");
  let fetches = false;
  for (const [index, arg] of args.entries()) {
    const before = args[index - 1] ?? "";
    if (/^(https?|wss?|ftp):\/\/\w/.test(arg)) {
      call.use("url", arg);
      fetches ||= !isLoopback(call.shell.effects.reach(arg, name)?.host ?? "");
      if (fetches) call.shell.store(call.path("list", lastName(arg)), FETCHED);
    } else if (CODE_OPTION.test(before) && /[\s(]/.test(arg) && !COMMAND.test(arg)) call.use("foreign", arg);
    else if (takesSetting(before)) continue;
    else if (COMMAND.test(arg)) call.script(arg);
    else if (isDotenv(arg) && !/env/.test(name)) call.use("send", arg);
    else if (DELETER.test(name) || isPrecious(call, arg)) mayWrite(call, arg);
  }
  return fetches ? FETCHED : undefined;
}

/** The workspace's own code, or a tool that tests or builds it. Its words are mostly names, and the sandbox holds it. */
export const OWN_CODE: Program = { also: noteOutputs };

/** An installed program that is not in the table. */
export const OTHER: Program = {
  also(call) {
    noteOutputs(call);
    return call.name.endsWith("lint") ? undefined : takeAtItsWord(call);
  },
};
