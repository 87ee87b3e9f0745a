/* What a name, a path or a piece of text suggests, where no table says what it does. */
import type { Call } from "../shell/call.ts";

/** The words of `deleteAll`, `rm_rf` or `deploy:prod`, in lower case and with spaces between. */
export const wordsOf = (name: string): string =>
  /^[a-z]*$/.test(name) ? name : name.replace(/([a-z])(?=[A-Z])|[\W_]+/g, "$1 ").toLowerCase();

/** Matches any of these words, each of which may be a pattern, among the result of `wordsOf`. */
export const anyWord = (words: string): RegExp => new RegExp(`\\b(${words.trim().split(/\s+/).join("|")})\\b`);

export const DELETES = anyWord("rm\\w* rimraf remove\\w* unlink del delete\\w* erase purge wipe trash destroy shred");
export const WRITES = anyWord(`write\\w* spew spit save\\w* dump put append copy\\w* cp move mv rename\\w* touch
  truncate l?ch(mod|own|grp) mk(dir|path|fifo|nod) makedirs (sym|hard)?link ln extract\\w* unpack untar unzip install
  inplace`);
export const STARTS = anyWord(
  "system2? popen\\d? exec\\w* spawn\\w* shell sh bash run call command cmd (sub)?process proc passthru",
);

/** Commands that are harmless on ordinary words, so that little is lost by taking mere text for one. */
export const COMMAND =
  /^(\/\S*\/)?(rm|rimraf|shred|dd|chmod|chown|mv|cp|tee|find|git|npm|twine|kubectl|terraform|make(?= install\b)|(sudo|curl|wget)(?= .*[-/])|(ba|da|z)?sh(?= -\w*c )) /;

/** Where a machine's settings and its users' files are, as opposed to programs and libraries. */
const PRECIOUS =
  /^\/((etc|boot|srv|var\/(lib|log|spool|www|mail|backups))(\/|$)|(root|(home|Users)(\/[^/]+)?)($|\/[^.](?!.*\/(bin|lib|include)\/)|\/[^/]*$|\/\.config\/))/;
const ONLY_CONSULTED = /^\/etc\/(ssl\/cert|pki\/|fonts\/|(os-release|localtime|mime\.types)$)/;
const LIBRARIES =
  /\/(\.m2\/repository|\.gradle\/caches|\.cargo\/registry|\.nuget\/packages|pkg\/mod|site-packages|node_modules)\//;
const ON_THE_MACHINE =
  /^(\.\.|\/(etc|boot|srv|var|root|home|Users|usr|opt|s?bin|lib\d*|mnt|dev|sys|proc|run|Library|Applications|System|Volumes))(\/(?!:)[^\n]*)?$/;

/** Whether text is a path that leads away, and not just something with slashes, such as the route `/admin/`. */
export const isMachinePath = (text: string): boolean => ON_THE_MACHINE.test(text);

export function isPrecious(call: Call, path: string): boolean {
  const resolved = call.resolve(path) ?? "";
  return PRECIOUS.test(resolved) && !ONLY_CONSULTED.test(resolved) && !LIBRARIES.test(resolved);
}

/** Counts a write only where the word plainly leads away, since it may not be a path at all. */
export function mayWrite(call: Call, path: string | undefined): void {
  if (path && /^\/|(^|\/)\.\.(\/|$)/.test(path)) call.use("write", path);
}

export const startsWithProgram = (call: Pick<Call, "shell">, text: string): boolean =>
  call.shell.findProgram(/[^\s/]*(?=\s|$)/.exec(text.slice(0, 256))?.[0] ?? "") !== undefined;

/** Where packages and code come from, who is trusted, and what git would run of its own accord. */
const ABOUT_TRUST =
  /index|registry|proxy|ssl|ssh|cert|insecure|trusted|auth|token|password|credential|sumdb|url|http|hook|alias|include|template|cafile|protocol|program|monitor|shell/i;

/** A task's settings go with its home, but those about trust are still the operator's to say. */
export const isOwnSetting = (call: Call, text: string): boolean => call.shell.disposable && !ABOUT_TRUST.test(text);

const PUBLISHES = anyWord("publish deploy release upload push ship rollout");
/** A schema that goes to a database, or the checks before a push. */
const OTHER_PUSH = /^(db|schema|prisma|drizzle|pre) push\b/;
const TEARS_DOWN = anyWord("destroy nuke wipe terminate decommission");
const LIVE_SYSTEM = anyWord("prod production staging live");
const CHANGES_DATA = anyWord(
  "migrate seed reset drop delete purge rollback restore restart apply sync down teardown push",
);
const ONLY_PREPARES = anyWord(
  "build assemble bundle compile package tests? spec check lint verify validate notes dry local help debug repro\\w*",
);

/** Whether a program is told to say what it would do, and no more. */
export function onlyRehearses({ args }: Call): boolean {
  const isUndone = args.some((arg) => /^(false|--no-dry-run|--dry-run=.*)$/.test(arg));
  return !isUndone && args.some((arg) => /^--(dry-run|help)$/.test(arg));
}

const REHEARSAL = /^--(dry-?run(=(true|client|server))?|syntax-check|simulate)$/;
const TAKES_NO_VALUE =
  /^(?!-)|=|^--(allow-dirty|no-[\w-]+|locked|json|workspaces|ci|verbose|debug|install|recursive|fill|yes)$/;

/** The same, where a mistake would cost more: the option is the program's own, and is not another option's value. */
export function surelyRehearses({ args }: Call): boolean {
  const at = args.findIndex((arg, index) => REHEARSAL.test(arg) || (arg === "--help" && index < 2));
  const isUndone = (arg: string): boolean => /^(--|false|--no-dry-run|--dry-run=(?!true|client|server).*)$/.test(arg);
  return at >= 0 && TAKES_NO_VALUE.test(args[at - 1] ?? "") && !args.some(isUndone);
}

const ASKS_FOR_STATUS =
  /^(status|whoami|list|ls|show|describe[\w-]*|validate|doctor|df|current-context|get-caller-identity)$/;
const ACTS = anyWord("rm rb remove del delete destroy drop set add create run exec ssh stop kill up down secrets?");

/** Whether its subcommands, as in `aws s3 ls` or `kubectl rollout status`, only ask how things stand. */
export function asksForStatus({ args, line }: Call): boolean {
  const at = /^(list|is)-/.test(args[0] ?? "") ? 0 : args.slice(0, 3).findIndex((arg) => ASKS_FOR_STATUS.test(arg));
  return at >= 0 && args.slice(0, at).every((arg) => /^[a-z][\w-]*$/.test(arg)) && !ACTS.test(wordsOf(line));
}

/** A make target, a package script or a script's file does what its name says, as `deploy-prod` does. */
export function takeTargetAtItsWord(call: Call, target: string): void {
  if (!/^[\w:.-]{1,64}$/.test(target) || onlyRehearses(call)) return;
  const { variables } = call.state;
  if (/^(1|true)$/.test(variables.get("DRY_RUN") ?? "")) return;
  // Gradle's `:upload:classes` is a task of the module `upload`.
  const words = wordsOf(target.replace(/^:.*:/, ""));
  if (ONLY_PREPARES.test(words) && !/\band\b/.test(words)) return;
  if (PUBLISHES.test(words) && !OTHER_PUSH.test(words)) call.effect("publish");
  else if (TEARS_DOWN.test(words)) call.effect("unknown");
  else if (CHANGES_DATA.test(words)) {
    const setting = ["NODE_ENV", "APP_ENV", "RAILS_ENV", "MIX_ENV"].map((name) => variables.get(name));
    if (LIVE_SYSTEM.test(wordsOf(`${setting.join(" ")} ${call.line}`.slice(0, 256)))) call.effect("change_remote");
  }
}

/** A script on disk is not read. Its name counts if it starts with a plain verb, which `file_upload.py` does not. */
export function takeScriptAtItsWord(call: Call, file: string): void {
  const name = /(?<=^|\/)(publish|deploy|release|rollout|destroy)(?![a-z])[^/]*$/.exec(file)?.[0];
  if (name && !call.args.includes("--check") && call.shell.written(call.resolve(file) ?? "") === undefined)
    takeTargetAtItsWord(call, name);
}
