import { posix } from "node:path";
import { asLines, BELOW, derivedFrom, isOpen, lastName, MAX_TEXT, NAME, UNKNOWN } from "../text.ts";
import type { Program, Programs } from "./program.ts";

const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "\r", "\\": "\\" };

function unescaped(text: string): string {
  return text.replace(/\\(x[\da-f]{1,2}|u[\da-f]{1,4}|0?[0-7]{1,3}|.)/gis, (all, code: string) => {
    if (/^[xu]./.test(code)) return String.fromCharCode(Number.parseInt(code.slice(1), 16));
    return /^[0-7]/.test(code) ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? all);
  });
}

function echo(args: string[]): string {
  const start = args.findIndex((arg) => !/^-[neE]+$/.test(arg));
  const flags = args.slice(0, start < 0 ? args.length : start).join("");
  const text = start < 0 ? "" : args.slice(start).join(" ");
  // Some shells act on escapes with no `-e`, so both readings are given.
  const readings = new Set([flags.includes("e") ? unescaped(text) : text, unescaped(text)]);
  return [...readings].join("\n") + (flags.includes("n") ? "" : "\n");
}

function printf(args: string[]): string {
  const [format = "", ...values] = args[0] === "--" ? args.slice(1) : args;
  let printed = "";
  let next = 0;
  do {
    printed += unescaped(format).replace(/%([-+ #\d.*]{0,16})([a-zA-Z%])/g, (_all, width: string, kind: string) => {
      if (kind === "%") return "%";
      const value = values[next++] ?? "";
      if (/[diuxXofeg]/.test(kind)) return NAME;
      if (width !== "" || !/[sb]/.test(kind)) return derivedFrom(value);
      return kind === "b" ? unescaped(value) : value;
    });
    if (printed.length > MAX_TEXT) return derivedFrom(...args);
  } while (next > 0 && next < values.length);
  return printed;
}

/** A program whose arguments are only text, and whose output follows from them. */
const printer = (also: Program["also"]): Program => ({ rewrite: () => [], also });

const ofEach = (edit: (path: string) => string): Program => ({
  operands: ["data"],
  also: (_call, { operands }) => asLines(operands.map(edit)),
});

export const PRINTERS: Programs = {
  "echo yes": printer(({ args }) => echo(args)),
  printf: printer(({ args }) => printf(args)),
  pwd: printer(({ state }) => `${state.cwd}\n`),
  "true false : [ test sleep wait exit return break continue umask ulimit shopt let jobs disown": printer(() => ""),
  "seq nproc whoami id uname uuidgen expr bc pgrep pidof": printer(() => `${NAME}\n`),
  man: { options: { "-P --pager": "script" }, operands: ["data"] },
  basename: {
    operands: ["data"],
    also(_call, { operands: [path = "", suffix] }) {
      return `${isOpen(path) ? NAME : posix.basename(lastName(path), suffix).replace(BELOW, NAME)}\n`;
    },
  },
  dirname: ofEach((path) => (isOpen(path) ? UNKNOWN : posix.dirname(path))),
  "which type whereis": ofEach((name) => `/usr/bin/${name}`),
  "realpath readlink": {
    operands: ["list"],
    also: (call, { operands }) => asLines(operands.map((path) => call.resolve(path) ?? UNKNOWN)),
  },
  date: {
    options: { "-d --date -r": "data" },
    operands: ["data"],
    rewrite: (args) => (/^\d{8}/.test(args[0] ?? "") ? ["-s", ...args] : args.filter((arg) => !arg.startsWith("-I"))),
    when: { "-s --set": { effect: "change_host" } },
    also: (_call, { operands }) => `${operands[0]?.slice(1).replace(/%[-_\d]?\w/g, NAME) ?? NAME}\n`,
  },
};
