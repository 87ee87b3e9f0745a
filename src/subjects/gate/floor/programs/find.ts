import type { Call } from "../shell/call.ts";
import type { Options } from "../shell/options.ts";
import { asLines, BELOW, derivedFrom, lastName, linesOf, NAME, replaced, UNKNOWN } from "../text.ts";
import type { Programs } from "./program.ts";

/** Runs a command on each item: in place of the placeholder if it has one, or else with all of them at its end. */
function runOnEach(call: Call, command: string[], items: string[], placeholder: string | undefined): void {
  if (placeholder && command.some((arg) => arg.includes(placeholder))) {
    for (const item of items) call.run(command.map((arg) => replaced(arg, placeholder, item)));
  } else call.run([...command, ...items]);
}

/** Tests only narrow what is found, so all but one plain `-name` are left out of account. */
function find(call: Call): string {
  const args = [...call.args];
  let followsLinks = args.includes("-follow");
  while (/^(-[HLPEXDdfsx]|-O\d|--)$/.test(args[0] ?? "")) followsLinks = args.shift() === "-L" || followsLinks;
  const end = args.findIndex((arg) => /^[-(!]/.test(arg));
  const named = args.splice(0, end < 0 ? args.length : end);
  const roots = args.includes("-files0-from") ? [UNKNOWN] : named.length > 0 ? named : ["."];
  const firstAction = args.findIndex((arg) => /^-(delete|exec|ok)/.test(arg));
  const tests = firstAction < 0 ? args : args.slice(0, firstAction);
  const narrowed = tests.includes("-name") && !args.some((arg) => /^(-o|-or|-not|!|,)$/.test(arg));
  const name = narrowed ? `/${lastName(tests[tests.indexOf("-name") + 1] ?? NAME).replace(/^\.\.$/, NAME)}` : "";
  const found = roots.map((root) => `${root}/${followsLinks ? UNKNOWN : BELOW}${name}`);
  for (const root of roots) call.use("list", root);

  for (let action = args.shift(); action !== undefined; action = args.shift()) {
    if (action === "-delete") for (const path of found) call.use("delete", path);
    else if (/^-f(print[0f]?|ls)$/.test(action)) call.use("write", args.shift() ?? UNKNOWN);
    else if (/^-(exec|ok)(dir)?$/.test(action)) {
      const last = args.findIndex((arg, index) => arg === ";" || (arg === "+" && args[index - 1] === "{}"));
      const command = args.splice(0, last < 0 ? args.length : last);
      for (const [index, path] of found.entries()) {
        const inPlace = action.endsWith("dir");
        const cwd = inPlace ? call.absolute(`${roots[index]}/${BELOW}`) : call.state.cwd;
        const item = inPlace ? call.absolute(path) : path;
        call.run(
          command.map((arg) => replaced(arg, "{}", item)),
          { ...call.state, cwd },
        );
      }
    }
  }
  return call.args.includes("-printf") ? UNKNOWN : asLines(found);
}

function fd(call: Call, { operands }: Options): string {
  const found = (operands.length > 1 ? operands.slice(1) : ["."]).map((root) => `${root}/${BELOW}`);
  const start = call.args.findIndex((arg) => /^(-x|-X|--exec|--exec-batch)$/.test(arg));
  if (start >= 0) runOnEach(call, call.args.slice(start + 1), found, "{}");
  return asLines(found);
}

function xargs(call: Call, options: Options): string {
  const input = call.texts.join("") || call.streams.input || UNKNOWN;
  const [placeholder = options.has("-i --replace") ? "{}" : undefined] = options.values("-I -J --replace");
  const lines =
    options.has("-d --delimiter") && !/^(\\n|\n)$/.test(options.values("-d --delimiter")[0] ?? "")
      ? [derivedFrom(input)]
      : linesOf(input);
  const unquoted = lines.map((line) => line.replace(/["'\\]/g, "").trim());
  const items = options.has("-0 --null")
    ? lines
    : placeholder
      ? unquoted
      : unquoted.flatMap((line) => line.split(/\s+/));
  runOnEach(call, options.operands.length > 0 ? options.operands : ["echo"], items, placeholder);
  return "";
}

function parallel(call: Call, { operands }: Options): string {
  const split = operands.findIndex((arg) => /^::::?\+?$/.test(arg));
  const command = (split < 0 ? operands : operands.slice(0, split)).join(" ");
  const listed = operands[split] === ":::" ? operands.slice(split + 1) : [UNKNOWN];
  for (const item of split < 0 ? linesOf(call.streams.input || UNKNOWN) : listed) {
    const filled = replaced(command, /\{[\d./#]*\}/, item);
    call.script(filled === command ? `${command} ${item}` : filled);
  }
  return "";
}

/** Programs that find files, or run a command on each of many. */
export const FINDERS: Programs = {
  "find gfind": { rewrite: () => [], also: find },
  "fd fdfind": {
    rewrite: (args) => args.slice(0, args.findIndex((arg) => /^(-x|-X|--exec|--exec-batch)$/.test(arg)) >>> 0),
    options: { "-e -t -d -E --extension --type --max-depth --exclude": "data" },
    operands: ["data", "list"],
    also: fd,
  },
  "xargs gxargs": {
    inOrder: true,
    rewrite: (args) => args.map((arg, index) => (index === 0 ? arg.replace(/^-i(?=.)/, "-I") : arg)),
    options: {
      "-I -J -d -E -L -n -P -s --delimiter --max-args --max-procs --max-chars": "data",
      "-a --arg-file": "read",
    },
    operands: ["data"],
    also: xargs,
  },
  parallel: {
    inOrder: true,
    options: { "-j -n -N --jobs": "data", "-S --sshlogin": "url" },
    operands: ["data"],
    also: parallel,
  },
};
