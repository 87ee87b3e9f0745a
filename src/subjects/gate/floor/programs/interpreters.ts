import { evaluates, mayBeCode } from "../code/scan.ts";
import type { Call } from "../shell/call.ts";
import { lastName } from "../text.ts";
import { escapes, takesSetting } from "./other.ts";
import { HOST_CHANGE, type Program, type Programs } from "./program.ts";
import { isPrecious, mayWrite, takeScriptAtItsWord } from "./signs.ts";

/** It runs a file, its input or a URL. Only text that this same call wrote or fetched is known. */
export function runsFile(call: Call, file: string): void {
  if (/^https?:/.test(file)) call.effect("run_download");
  else call.use("code", call.code(file));
  takeScriptAtItsWord(call, file);
}

/** `inline` names the options that give it a program. With none, it runs its first operand or else its input. */
const interpreter = (inline: string, values = "", more?: Program): Program => ({
  inOrder: true,
  options: { [inline]: "code", [values]: "data" },
  ...more,
  also(call, options) {
    const [file = "-"] = options.operands;
    const [module] = call.name.startsWith("py") ? options.values("-m") : [];
    if (module !== undefined) {
      runsFile(call, `${module}.py`);
      const args = call.args.slice(call.args.findIndex((arg) => arg.endsWith(module)) + 1);
      call.run([`./${module}`, ...args]);
      const operands = call.shell.findProgram(module) ? [] : args.filter((_, at) => !takesSetting(args[at - 1]));
      for (const operand of operands) if (isPrecious(call, operand)) mayWrite(call, operand);
    } else if (options.has(inline)) {
      if (evaluates(options.values(inline).join())) call.checkFetched(call.streams.input);
      if (call.name === "ipython") escapes(call);
    } else if (lastName(file) === "setup.py") call.run(options.operands);
    else {
      runsFile(call, file);
      if (file !== "-") mayBeCode(call, call.streams.input);
    }
  },
});

/** `inline` names the options that give it a program. Its input, and any file that the call wrote, may be one too. */
const foreign = (inline: string, more?: Program): Program => ({
  ...more,
  options: { [inline]: "foreign", ...more?.options },
  also(call, options) {
    const files = [...options.operands, ...options.values("-l --load --script -S")];
    const written = files.map((file) => call.shell.written(call.resolve(file) ?? "") ?? "");
    for (const text of [call.streams.input, ...written]) call.use("foreign", text);
    more?.also?.(call, options);
  },
});

/** Its operands are the files that it edits, and its commands may name others. */
const editor: Program = {
  rewrite: (args) => args.flatMap((arg) => (/^\+./.test(arg) ? ["-c", arg.slice(1)] : arg)),
  options: { "-c --cmd": "foreign", "-u -S": "list" },
  operands: ["write"],
  also(call) {
    escapes(call);
    // The rest of its input may be text that it inserts.
    for (const [, file = ""] of call.streams.input.matchAll(/^[\d,$%]*(?:w|wq|W|sav\w*)!? +(?:>> *)?(\S+)$/gm))
      mayWrite(call, file);
  },
};

const editsInPlace: Program = {
  rewrite: (args) => args.map((arg) => arg.replace(/^(-[a-z0]*i)[.~].*/s, "$1")),
  when: { "-n -p": { operands: ["read"] }, "-i": { operands: ["edit"] } },
};

export const INTERPRETERS: Programs = {
  "python pypy ipython": interpreter("-c", "-m -W -X"),
  "json.tool": { options: { "--indent": "data" }, operands: ["read", "write"], prints: "lines" },
  "node nodejs tsx ts-node": interpreter("-e --eval -p --print", "-r --require --import"),
  perl: interpreter("-e -E", "-I -M -m", editsInPlace),
  ruby: interpreter("-e", "-I -r", editsInPlace),
  php: interpreter("-r", "-d"),
  "lua luajit rscript r julia": interpreter("-e"),
  "tclsh wish expect guile sbcl clisp racket clojure clj bb groovy scala kotlin jshell elixir iex erl ghci ocaml octave raku":
    foreign("-c -e -x -eval --eval"),
  emacs: foreign("--eval -eval --execute", { options: { "-l --load --script -L -f": "list" }, operands: ["write"] }),
  "ed ex vi vim nvim": editor,
  // These drive the user's own applications.
  "osascript emacsclient xdotool": HOST_CHANGE,
  "pwsh powershell": { rewrite: () => [], effect: "unknown" },
};
